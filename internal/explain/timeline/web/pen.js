// Drawing on a canvas, in CSS pixels and the theme's tones.

const themeValues = new Map();

function theme(name) {
  if (!themeValues.has(name)) themeValues.set(name, getComputedStyle(document.documentElement).getPropertyValue('--' + name));
  return themeValues.get(name);
}

// Paths around the origin. Those in strokedGlyphs are outlines.
const glyphs = Object.fromEntries(Object.entries({
  arrow: 'M-6 4L5-4M0-4H5V1', cross: 'M-3-3L3 3M3-3L-3 3', lines: 'M-3.5-3H3.5M-3.5 0H3.5M-3.5 3H1', tick: 'M0-4V4',
  ring: 'M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0', dot: 'M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0', square: 'M-2-2H2V2H-2Z',
  diamond: 'M0-4L4 0L0 4L-4 0Z', bolt: 'M2-6L-4 1H-.5L-2 6L4-1H.5Z', bar: 'M-7-4H7V4H-7Z',
}).map(([name, path]) => [name, new Path2D(path)]));
const strokedGlyphs = new Set(['arrow', 'cross', 'lines', 'tick', 'ring']);

class Pen {
  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext('2d');
  }

  // Starts a picture, at the screen's own resolution.
  begin(width, height) {
    const { canvas, context } = this, scale = devicePixelRatio;
    const across = Math.round(width * scale), down = Math.round(height * scale);
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.clearRect(0, 0, width, height);
    context.textBaseline = 'middle';
    this.font(11);
  }

  font(size, weight = 400) {
    this.context.font = `${weight} ${size}px ${theme('sans')}`;
  }

  tone(tone, alpha = 1) {
    this.context.fillStyle = this.context.strokeStyle = theme(tone);
    this.context.globalAlpha = alpha;
    return this.context;
  }

  box(x, y, width, height, tone, alpha) {
    this.tone(tone, alpha).fillRect(x, y, width, height);
  }

  pill(x, y, width, height, radius, tone, alpha) {
    if (width < 2 * radius) {
      this.box(x, y, width, height, tone, alpha);
      return;
    }
    const context = this.tone(tone, alpha);
    context.beginPath();
    context.roundRect(x, y, width, height, radius);
    context.fill();
  }

  line(x1, y1, x2, y2, width = 1) {
    const { context } = this;
    context.lineWidth = width;
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
    context.stroke();
  }

  glyph(name, x, y, tone, alpha) {
    const context = this.tone(tone, alpha);
    context.translate(x, y);
    context.lineWidth = 1.4;
    if (strokedGlyphs.has(name)) context.stroke(glyphs[name]);
    else context.fill(glyphs[name]);
    context.translate(-x, -y);
  }

  measure(text) {
    return this.context.measureText(text).width;
  }

  // Cuts text to a width. What would be too short to read becomes nothing.
  fit(text, width) {
    const NARROWEST_LETTER = 3, FEWEST_LETTERS = 5;
    if (width < NARROWEST_LETTER * 2) return '';
    text = text.slice(0, width / NARROWEST_LETTER + 1);
    if (this.measure(text) <= width) return text;
    const length = firstIndex(text.length, n => this.measure(text.slice(0, n + 1) + '…') > width);
    return length < FEWEST_LETTERS ? '' : text.slice(0, length) + '…';
  }

  text(text, x, y, tone, alpha) {
    if (text) this.tone(tone, alpha).fillText(text, x, y + 0.5);
  }

  // The number of a line of the story, centred on a point.
  badge(number, x, y, tone) {
    this.font(10, 700);
    const text = String(number), width = this.measure(text);
    this.pill(x - Math.max(8, width / 2 + 3), y - 8, Math.max(16, width + 6), 16, 8, tone);
    this.text(text, x - width / 2, y, 'paper');
    this.font(11);
  }
}
