// The heat map's picture, which can be zoomed and scrolled. Its canvas holds only the part that is in view, because a
// zoomed map is larger than any canvas can be.
import type { ArrayCells } from "../src/protocol";
import type { Paint } from "./heatColours.js";
import { element } from "./page.js";

interface Point {
    x: number;
    y: number;
}

// These are in pixels.
const largestCell = 48;
const smallestClickableCell = 6;
const comfortableCell = 16;
const thinnestPicture = 24;
const widestPicture = 2 ** 24; // A browser lays out nothing much larger.
const roomForOtherParts = 230;
const leastHeight = 160;
const dotSize = 5;

export class Picture {
    readonly canvas = element("canvas", { tabIndex: 0, role: "application" });
    private readonly marker = element("div", { className: "marker" });
    private readonly sheet = element("div", { className: "sheet" }, this.canvas, this.marker);
    private readonly viewport = element("div", { className: "viewport" }, this.sheet);
    readonly root = element("div", { className: "picture" }, this.viewport);

    private array: Pick<ArrayCells, "rows" | "columns"> = { rows: 1, columns: 1 };
    private paint: Paint = { pixels: new Uint32Array(), dots: new Map() };
    private marked = 0;
    /** The size of a cell that the user has zoomed to. At zero, the whole map is in view. */
    private zoomed = 0;
    private cell = { width: 1, height: 1 };

    constructor() {
        this.viewport.onscroll = () => this.draw();
        window.addEventListener("resize", () => this.layOut());
    }

    /** The zoom and the scrolling stay as they are while the shape does. */
    show(array: ArrayCells, paint: Paint): void {
        if (array.rows !== this.array.rows || array.columns !== this.array.columns) {
            this.zoomed = 0;
        }
        this.array = array;
        this.paint = paint;
        this.canvas.ariaLabel =
            `${array.rows} by ${array.columns} cells. ` +
            "Arrow keys move, plus and minus zoom, Enter goes to a cell's write, and Shift with Enter explains it.";
        this.layOut();
    }

    get cellsAreClickable(): boolean {
        return Math.min(this.cell.width, this.cell.height) >= smallestClickableCell;
    }

    mark(cell: number): void {
        this.marked = cell;
        const { x, y } = this.cornerOf(cell);
        Object.assign(this.marker.style, {
            left: `${x}px`,
            top: `${y}px`,
            width: `${this.cell.width}px`,
            height: `${this.cell.height}px`,
        });
    }

    /** Scrolls no further than it must to show the marked cell. */
    reveal(): void {
        this.marker.scrollIntoView({ block: "nearest", inline: "nearest" });
    }

    /** Zooms in, if cells are too small to tell apart, and puts the marked cell in the middle. */
    closeIn(): void {
        if (!this.cellsAreClickable) {
            this.zoomed = comfortableCell;
            this.layOut();
        }
        this.scrollMarkedTo(this.middle());
    }

    /** The marked cell stays under the pointer, or without one goes to the middle. A factor of zero shows it all. */
    zoomBy(factor: number, pointer?: MouseEvent): void {
        const { rows, columns } = this.array;
        const wanted = Math.max(this.zoomed, this.fittingSize()) * factor;
        const size = Math.min(wanted, largestCell, widestPicture / Math.max(rows, columns));
        this.zoomed = size > this.fittingSize() ? size : 0;
        this.layOut();
        this.scrollMarkedTo(pointer ? this.pointInView(pointer) : this.middle());
    }

    /** Where cells are too small to aim at, one that has a dot takes the pointer from anywhere on it. */
    cellUnder(pointer: MouseEvent): number {
        const { x, y } = this.pointInView(pointer);
        const point = { x: x + this.viewport.scrollLeft, y: y + this.viewport.scrollTop };
        const dot = this.cellsAreClickable ? undefined : this.nearestDot(point);
        return dot ?? this.rowAt(point.y) * this.array.columns + this.columnAt(point.x);
    }

    private nearestDot(point: Point): number | undefined {
        let nearest: number | undefined;
        let least = dotSize;
        for (const cell of this.paint.dots.keys()) {
            const centre = this.centreOf(cell);
            const distance = Math.hypot(centre.x - point.x, centre.y - point.y);
            if (distance < least) {
                [nearest, least] = [cell, distance];
            }
        }
        return nearest;
    }

    // Geometry. A point is on the whole sheet, unless it is said to be in view.

    private columnAt(x: number): number {
        return Math.min(Math.max(Math.floor(x / this.cell.width), 0), this.array.columns - 1);
    }

    private rowAt(y: number): number {
        return Math.min(Math.max(Math.floor(y / this.cell.height), 0), this.array.rows - 1);
    }

    private cornerOf(cell: number): Point {
        const { columns } = this.array;
        return { x: (cell % columns) * this.cell.width, y: Math.floor(cell / columns) * this.cell.height };
    }

    private centreOf(cell: number): Point {
        const { x, y } = this.cornerOf(cell);
        return { x: x + this.cell.width / 2, y: y + this.cell.height / 2 };
    }

    private pointInView({ clientX, clientY }: MouseEvent): Point {
        const { left, top } = this.viewport.getBoundingClientRect();
        return { x: clientX - left, y: clientY - top };
    }

    private middle(): Point {
        return { x: this.viewport.clientWidth / 2, y: this.viewport.clientHeight / 2 };
    }

    private scrollMarkedTo(inView: Point): void {
        const { x, y } = this.centreOf(this.marked);
        this.viewport.scrollTo(x - inView.x, y - inView.y);
        this.draw();
    }

    private greatestHeight(): number {
        return Math.max(window.innerHeight - roomForOtherParts, leastHeight);
    }

    private fittingSize(): number {
        const { rows, columns } = this.array;
        return Math.min(largestCell, this.root.clientWidth / columns, this.greatestHeight() / rows);
    }

    // Drawing

    private layOut(): void {
        const { rows, columns } = this.array;
        const size = Math.max(this.zoomed, this.fittingSize());
        this.cell = {
            width: Math.max(size, thinnestPicture / columns),
            height: Math.max(size, thinnestPicture / rows),
        };

        this.viewport.style.maxHeight = `${this.greatestHeight()}px`;
        this.viewport.style.overflow = this.zoomed ? "auto" : "hidden";
        this.sheet.style.width = `${columns * this.cell.width}px`;
        this.sheet.style.height = `${rows * this.cell.height}px`;
        this.mark(this.marked);
        this.draw();
    }

    private draw(): void {
        const { clientWidth: width, clientHeight: height, scrollLeft, scrollTop } = this.viewport;
        const context = this.canvas.getContext("2d");
        if (!context || !width || !height) {
            return;
        }

        const image = new ImageData(width, height);
        const screen = new Uint32Array(image.data.buffer);
        const columnOfPixel = Array.from({ length: width }, (_, x) => this.columnAt(scrollLeft + x + 0.5));
        for (let y = 0; y < height; y++) {
            const rowStart = this.rowAt(scrollTop + y + 0.5) * this.array.columns;
            for (const [x, column] of columnOfPixel.entries()) {
                screen[y * width + x] = this.paint.pixels[rowStart + column] ?? 0;
            }
        }

        [this.canvas.width, this.canvas.height] = [width, height];
        context.putImageData(image, 0, 0);
        if (Math.min(this.cell.width, this.cell.height) < dotSize) {
            this.drawDots(context, { x: scrollLeft, y: scrollTop });
        }
    }

    /** One NaN among a million cells would otherwise fall between the pixels. */
    private drawDots(context: CanvasRenderingContext2D, scrolled: Point): void {
        const drawn = new Set<number>();
        for (const [cell, colour] of this.paint.dots) {
            const centre = this.centreOf(cell);
            const [x, y] = [Math.floor(centre.x - scrolled.x), Math.floor(centre.y - scrolled.y)];
            const isInView = x >= 0 && x < this.canvas.width && y >= 0 && y < this.canvas.height;
            if (!isInView || drawn.has(y * this.canvas.width + x)) {
                continue;
            }

            drawn.add(y * this.canvas.width + x);
            context.fillStyle = colour;
            context.fillRect(x - Math.floor(dotSize / 2), y - Math.floor(dotSize / 2), dotSize, dotSize);
        }
    }
}
