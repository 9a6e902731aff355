// The 3D path of the part that the charts show, over its shadow. It needs no WebGL.
(() => {
  const { flight } = forewarn;
  const { colour, stroke, strokeByScore, placeAt, pointsIn, extent, dot } = flight.views;
  const RADIANS = Math.PI / 180;
  const FEET_A_DEGREE = 364_800;
  const STRETCHES = [1, 2, 5, 10, 20, 50, 100, 200, 500];
  const LEAST_CLIMB_FT = 200; // so that noise in level flight does not look like a manoeuvre
  // Forward, right and down, in pixels.
  const WINGS = [[11, 0, 0], [-6, 10, 0], [-3, 0, 0], [-6, -10, 0]];
  const FIN = [[2, 0, 0], [-7, 0, -7], [-3, 0, 0]];

  function turned([a, b], degrees) {
    const [sin, cos] = [Math.sin(degrees * RADIANS), Math.cos(degrees * RADIANS)];
    return [a * cos - b * sin, a * sin + b * cos];
  }

  // East, north and up, to right and down on the screen.
  function seen([east, north, up]) {
    const [right, away] = turned([east, north], path.azimuth);
    return [right, -turned([away, up], path.elevation)[1]];
  }

  function trace(pen, corners) {
    pen.beginPath();
    for (const corner of corners) pen.lineTo(...corner);
    pen.closePath();
  }

  function drawAircraft(pen, at, heading, pitch, roll) {
    const pose = ([forward, right, down]) => {
      [right, down] = turned([right, down], roll);
      [forward, down] = turned([forward, down], -pitch);
      const [north, east] = turned([forward, right], heading);
      return seen([east, north, -down]).map((value, axis) => value + at[axis]);
    };
    for (const [corners, opacity] of [[WINGS, 1], [FIN, 0.55]]) {
      trace(pen, corners.map(pose));
      Object.assign(pen, { globalAlpha: opacity, lineJoin: "round" });
      pen.fill();
      pen.stroke();
    }
  }

  const path = {
    id: "flight-path",
    reset: () => Object.assign(path, { zoom: 1, azimuth: -25, elevation: 28 }),
    move: (dx, dy) => Object.assign(path, { azimuth: path.azimuth + dx / 2, elevation: flight.clamp(path.elevation + dy / 2, 0, 90) }),

    draw(pen, size, track, other) {
      const points = pointsIn(track, flight.frame.window);
      const [[west, east], [south, north], [low, high]] = [track.east, track.north, track.height_ft].map((values) => extent(values, points));
      if (low > high) return () => "No altitude";
      const squeeze = Math.cos(((south + north) / 2) * RADIANS);
      const reach = Math.max((Math.hypot((east - west) * squeeze, north - south) * FEET_A_DEGREE) / 2, 150);
      const stretch = STRETCHES.findLast((times) => times * Math.max(high - low, LEAST_CLIMB_FT) <= 0.8 * reach) ?? 1;
      const tall = (high - low) * stretch;
      const scale = path.zoom * Math.min((0.43 * size[0]) / reach, (size[1] - 26) / (reach + 0.9 * tall));
      const project = ([x, y, z]) => seen([x, y, z - tall / 2]).map((value, axis) => value * scale + size[axis] / 2);
      const placeOn = (one, heightAt = (at) => one.height_ft[at]) => (at) => {
        const [x, y] = [(one.east[at] - (west + east) / 2) * squeeze, one.north[at] - (south + north) / 2];
        return heightAt(at) === null ? null : project([x * FEET_A_DEGREE, y * FEET_A_DEGREE, (heightAt(at) - low) * stretch]);
      };
      const [place, shadow] = [placeOn(track), placeOn(track, () => low)];

      pen.save();
      Object.assign(pen, { fillStyle: colour("expected"), strokeStyle: colour("expected"), globalAlpha: 0.13 });
      trace(pen, Array.from({ length: 48 }, (_, n) => project([...turned([reach, 0], n * 7.5), 0])));
      pen.fill();
      pen.globalAlpha = 0.3;
      pen.beginPath();
      for (let at = points[0]; at <= points[1]; at += Math.ceil((points[1] - points[0] + 1) / 30)) {
        if (!place(at)) continue;
        pen.moveTo(...place(at));
        pen.lineTo(...shadow(at));
      }
      pen.stroke();
      pen.globalAlpha = 0.7;
      stroke(pen, track, points, shadow, colour("expected"));
      pen.restore();
      if (other) stroke(pen, other, pointsIn(other, flight.frame.window.map((edge) => edge - other.shift_s)), placeOn(other), colour("other"));
      strokeByScore(pen, track, points, place, 2);
      const [northX, northY] = project([0, reach, 0]);
      pen.fillText("N", northX - 3, northY - 2);
      pen.fillText(`${low.toLocaleString("en-GB")} – ${high.toLocaleString("en-GB")} ft`, 6, 13);
      pen.fillText(stretch > 1 ? `Height × ${stretch}` : "To scale", 6, size[1] - 5);

      const green = colour("other");
      return (pen, time) => {
        const beside = other && placeAt(other, time - other.shift_s, placeOn(other));
        if (beside) dot(pen, beside, green);
        const at = placeAt(track, time, place);
        if (!at) return placeAt(track, time, shadow) ? "No altitude" : "No position";
        const attitude = ["heading", "pitch", "roll"].map((name) => flight.sample(`recorded:${name}`, time));
        if (attitude.some((angle) => angle == null)) dot(pen, at);
        else drawAircraft(pen, at, ...attitude);
        return "";
      };
    },
  };
  flight.views.add(path);
})();
