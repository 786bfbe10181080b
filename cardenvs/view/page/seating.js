// Where the seats go: clockwise round the table, from the middle of the near edge.
const NARROW = 620,
  GAP = 4;

// So many boxes, in the middle of a span and at most `most` long: each one's start and length.
function spread(count, start, span, most) {
  const pitch = Math.min(span / count, most * 1.15),
    length = Math.min(pitch - GAP, most);
  const first = start + (span - pitch * count + pitch - length) / 2;
  return Array.from({ length: count }, (_, place) => [first + pitch * place, length]);
}

// `longHands` asks for wide seats, for a game in which players hold many cards.
function seating(width, height, longHands) {
  const narrow = width < NARROW;
  const aside = SEATS < 4 ? 0 : SEATS < (narrow ? 7 : 6) ? 1 : SEATS < 13 ? 2 : 3;
  const ends = SEATS - 2 * aside;
  const near = 2 * Math.floor((ends - 1) / 4) + 1,
    far = ends - near;
  const rowHeight =
    Math.min(height / (narrow && aside > 1 ? 2 + aside : 3), narrow ? 135 : 210) *
    (narrow && aside > 1 ? 1 : 0.94);
  const sideWidth =
    aside && Math.min(width * (narrow ? 0.27 : longHands && far < 3 ? 0.235 : 0.185), 300);
  const middle = {
    left: sideWidth + GAP,
    top: rowHeight + GAP,
    width: width - 2 * (sideWidth + GAP),
    height: height - 2 * (rowHeight + GAP),
  };

  // On a phone the near and far rows take the whole width. Otherwise the sides take the whole height.
  const widest =
    longHands || ends + 2 * aside < 4
      ? rowHeight * 3.6
      : rowHeight * (narrow ? 1.45 : SEATS > 6 ? 1.12 : 1.3);
  const row = (count, top, isNear) =>
    spread(count, narrow ? 0 : middle.left, narrow ? width : middle.width, widest).map(
      ([left, width]) => ({ left, top, width, height: rowHeight, isNear }),
    );
  const tallest = narrow ? (longHands ? 190 : 125) : rowHeight * (longHands ? 1.15 : 1);
  const column = (left) =>
    spread(aside, narrow ? rowHeight : 0, narrow ? height - 2 * rowHeight : height, tallest).map(
      ([top, height]) => ({ left, top, width: sideWidth, height }),
    );

  const nearRow = row(near, height - rowHeight, true).reverse();
  const boxes = [
    ...nearRow,
    ...column(0).reverse(),
    ...row(far, 0, false),
    ...column(width - sideWidth),
  ];
  boxes.push(...boxes.splice(0, (near - 1) / 2));
  return { narrow, boxes, middle };
}
