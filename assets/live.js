// The Live page's transport: it asks for a frame, waits for it, and asks again.
window.forewarn = window.forewarn || {};

forewarn.live = {
  FRAME_MS: 250,
  FOLLOW_MS: 1000,

  start(feed) {
    const { at_s: at, speed, show } = feed;
    clearTimeout(this.timer);
    Object.assign(this, { feed, at, wanted: { speed, show }, playing: true, finished: false, asked: 0, seekTo: null });
    return this.request();
  },

  change(wanted) {
    if (!this.feed) return;
    Object.assign(this.wanted, wanted);
    this.askIn(0);
  },

  askIn(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.ask(), milliseconds);
  },

  ask() {
    if (document.getElementById("live-rows")) forewarn.set("live-request", { data: this.request() });
  },

  request() {
    this.askedAt = performance.now();
    const { speed, show } = this.wanted;
    const request = { speed: this.playing ? speed : 0, show: show ?? [], at_s: this.seekTo ?? this.at };
    return { ...request, seek: this.seekTo !== null, n: ++this.asked };
  },

  drawn({ at_s, finished, n }) {
    if (n !== this.asked) return;
    Object.assign(this, { at: at_s, finished, seekTo: null });
    this.playing &&= !finished;
    this.show();
    const period = this.feed.file ? this.FOLLOW_MS : this.FRAME_MS;
    if (this.playing) this.askIn(Math.max(30, this.askedAt + period - performance.now()));
    else if (!this.feed.file) forewarn.remember(["at"], [Math.round(at_s)]);
  },

  show() {
    const position = document.getElementById("live-position");
    if (!position) return;
    const { start_s, end_s } = this.feed;
    const at = this.seekTo ?? this.at;
    position.style.setProperty("--played", (at - start_s) / (end_s - start_s));
    position.ariaValueNow = Math.round(at);
    document.getElementById("live-play").textContent = this.playing ? "Pause" : this.finished ? "Replay" : "Play";
  },

  seek(at) {
    this.seekTo = Math.min(Math.max(at, this.feed.start_s), this.feed.end_s);
    this.show();
    this.askIn(0);
  },

  toggle() {
    this.playing = !this.playing;
    if (this.playing && this.finished) return this.seek(this.feed.start_s);
    this.show();
    this.askIn(0);
  },
};

addEventListener("click", ({ target, clientX }) => {
  if (target.id === "live-play") forewarn.live.toggle();
  const box = target.closest("#live-position")?.getBoundingClientRect();
  if (box) {
    const { start_s, end_s } = forewarn.live.feed;
    forewarn.live.seek(start_s + ((clientX - box.left) / box.width) * (end_s - start_s));
  }
});

addEventListener("keydown", (event) => {
  if (event.target.id !== "live-position") return;
  const { live } = forewarn;
  const step = { ArrowLeft: -30, ArrowRight: 30, PageDown: -300, PageUp: 300, Home: -Infinity, End: Infinity }[event.key];
  if (step) live.seek((live.seekTo ?? live.at) + step);
  else if (event.key === " ") live.toggle();
  else return;
  event.preventDefault();
});
