// The track map, in Web Mercator so that tiles fit beneath it. It frames the part that the charts show.
(() => {
  const { flight } = forewarn;
  const { colour, stroke, strokeByScore, placeAt, pointsIn, extent, repaint, dot } = flight.views;
  const RADIANS = Math.PI / 180;
  const MILES_ROUND = 21600;
  const NARROWEST_MILES = 0.3;
  const OUTLINES_FROM_MILES = 30; // on a smaller map they would be visibly in the wrong place
  const MOST_TILES = 200;
  const tiles = new Map();

  // The world is a square with sides of 1.
  const across = (east) => east / 360 + 0.5;
  const down = (north) => 0.5 - Math.asinh(Math.tan(flight.clamp(north, -85, 85) * RADIANS)) / (2 * Math.PI);

  function tile(z, x, y) {
    const address = flight.tiles.replaceAll("{z}", z).replaceAll("{x}", x).replaceAll("{y}", y);
    if (!tiles.has(address)) {
      if (tiles.size >= MOST_TILES) tiles.delete(tiles.keys().next().value);
      tiles.set(address, Object.assign(new Image(), { onload: () => repaint(map), src: address }));
    }
    return tiles.get(address);
  }

  // Says whether they cover the map. Where they do not, the built-in outlines are drawn as well.
  function drawTiles(pen, [width, height], [left, top], scale) {
    const z = flight.clamp(Math.round(Math.log2(scale / 256)), 0, 18);
    const count = 2 ** z;
    const side = scale / count;
    let covered = true;
    pen.globalAlpha = 0.7;
    for (let x = Math.floor(left * count); x < left * count + width / side; x++) {
      for (let y = Math.max(Math.floor(top * count), 0); y < Math.min(top * count + height / side, count); y++) {
        const image = tile(z, ((x % count) + count) % count, y);
        if (image.complete && image.naturalWidth) pen.drawImage(image, x * side - left * scale, y * side - top * scale, side, side);
        else covered = false;
      }
    }
    pen.globalAlpha = 1;
    return covered;
  }

  function drawOutline(pen, { east, north }, project, opacity) {
    pen.beginPath();
    east.forEach((value, at) => {
      if (value !== null) pen[east[at - 1] == null ? "moveTo" : "lineTo"](...project(value, north[at]));
    });
    Object.assign(pen, { strokeStyle: colour("expected"), lineWidth: 0.8, globalAlpha: opacity });
    pen.stroke();
    pen.globalAlpha = 1;
  }

  function drawAirports(pen, [width, height], airports, project) {
    const taken = [];
    pen.textAlign = "center";
    for (const { code, east, north, end } of airports) {
      const [x, y] = project(east, north);
      const crowded = taken.some(([otherX, otherY]) => Math.abs(otherX - x) < 52 && Math.abs(otherY - y) < 40);
      if (x < 0 || x > width || y < 0 || y > height || (!end && (crowded || y < 16 || y > height - 18))) continue;
      taken.push([x, y]);
      pen.globalAlpha = end ? 1 : 0.6;
      pen.fillRect(x - 2, y - 2, 4, 4);
      pen.fillText(code, flight.clamp(x, 16, width - 16), y - 6);
    }
    Object.assign(pen, { globalAlpha: 1, textAlign: "left" });
  }

  function drawFindings(pen, track, place) {
    pen.save();
    for (const { start_s, severity, kind } of flight.frame.findings) {
      const at = kind !== "sensor_fault" && placeAt(track, start_s, place);
      if (!at) continue;
      const shape = { low: "m-3,0a3,3 0 1,0 6,0a3,3 0 1,0 -6,0", medium: "m0,-5l5,5l-5,5l-5,-5z", high: "m0,-5l5,9h-10z" }[severity];
      pen.fillStyle = colour(severity);
      pen.fill(new Path2D(`M${at}${shape}`));
    }
    pen.restore();
  }

  function drawScale(pen, [width, height], pixelsAMile) {
    const most = width / 3 / pixelsAMile;
    const miles = [5, 2, 1].map((digit) => digit * 10 ** Math.floor(Math.log10(most))).find((one) => one <= most);
    pen.fillRect(6, height - 9, miles * pixelsAMile, 1.5);
    pen.fillText(`${miles.toLocaleString("en-GB", { maximumSignificantDigits: 1 })} NM`, miles * pixelsAMile + 10, height - 5);
  }

  const map = {
    id: "flight-map",
    reset: () => Object.assign(map, { zoom: 1, shift: [0, 0] }),
    follow: () => map.reset(),
    move: (dx, dy) => (map.shift = [map.shift[0] - dx / map.scale, map.shift[1] - dy / map.scale]),

    draw(pen, size, track, other) {
      const points = pointsIn(track, flight.frame.window);
      const [[west, east], [south, north]] = [extent(track.east, points), extent(track.north, points)];
      const mile = 1 / (MILES_ROUND * Math.cos(flight.clamp((south + north) / 2, -85, 85) * RADIANS));
      const sides = [across(east) - across(west), down(south) - down(north)];
      const fit = Math.min(...sides.map((side, axis) => (0.68 * size[axis]) / Math.max(side, NARROWEST_MILES * mile)));
      const scale = (map.scale = Math.max(fit * map.zoom, size[0]));
      const middle = [across((west + east) / 2), (down(south) + down(north)) / 2];
      const corner = middle.map((value, axis) => value + map.shift[axis] - size[axis] / 2 / scale);
      const project = (x, y) => [(across(x) - corner[0]) * scale, (down(y) - corner[1]) * scale];
      const placeOn = (one) => (at) => project(one.east[at], one.north[at]);
      const place = placeOn(track);

      const tiled = flight.tiles && drawTiles(pen, size, corner, scale);
      if (!tiled && size[0] / scale / mile > OUTLINES_FROM_MILES) {
        drawOutline(pen, track.shores, project, 0.65);
        drawOutline(pen, track.borders, project, 0.3);
      }
      if (other) stroke(pen, other, [0, other.time_s.length - 1], placeOn(other), colour("other"));
      pen.globalAlpha = 0.35;
      if (points[1] - points[0] < track.time_s.length - 1) strokeByScore(pen, track, [0, track.time_s.length - 1], place, 1);
      pen.globalAlpha = 1;
      strokeByScore(pen, track, points, place, 2);
      drawFindings(pen, track, place);
      drawAirports(pen, size, track.airports, project);
      drawScale(pen, size, scale * mile);

      const green = colour("other");
      return (pen, time) => {
        const beside = other && placeAt(other, time - other.shift_s, placeOn(other));
        if (beside) dot(pen, beside, green);
        const [at, heading] = [placeAt(track, time, place), flight.sample("recorded:heading", time)];
        if (!at) return "No position";
        if (heading == null) dot(pen, at);
        else {
          pen.translate(...at);
          pen.rotate(heading * RADIANS);
          pen.fill(new Path2D("M0,-7l5,12l-5,-3l-5,3z"));
        }
        return "";
      };
    },
  };
  flight.views.add(map);
})();
