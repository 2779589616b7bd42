"""The tensor maps and copies that tensor_oracle.py tries. They are random, but the same on every run."""

import dataclasses
import math
import random

TYPES = ["u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", "f32.ftz", "tf32", "tf32.ftz"]
TYPE_BYTES = dict(zip(TYPES, [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4]))
FLOATS = TYPES[6:]
EXTREME_TYPES = ["u32", "s32", "u64", "s64", "f16", "bf16"]
LOGIC_TYPES = ["u32", "s32", "u64"]
REDUCTIONS = {"add": LOGIC_TYPES + FLOATS, "min": EXTREME_TYPES, "max": EXTREME_TYPES, "inc": ["u32"], "dec": ["u32"],
              "and": LOGIC_TYPES, "or": LOGIC_TYPES, "xor": LOGIC_TYPES}
CHUNK = 16
SHARED_BYTES = 16384


@dataclasses.dataclass
class Map:
    """The arguments of cuTensorMapEncodeTiled or, if there are pixels, of cuTensorMapEncodeIm2col."""

    type: str = "u32"
    sizes: tuple = (64, 32)
    strides: tuple = (256,)
    box: tuple = (8, 4)  # For im2col, the first is the channels per pixel.
    steps: tuple = (1, 1, 1, 1, 1)
    interleave: int = 0
    swizzle: int = 0
    promotion: int = 0
    fill: int = 0
    pixels: "int | None" = None
    lower: tuple = (0, 0, 0)
    upper: tuple = (0, 0, 0)

    @property
    def rank(self):
        return len(self.sizes)

    @property
    def unit(self):
        """The bytes that dimension 0 counts in."""
        return CHUNK * self.interleave or TYPE_BYTES[self.type]

    @property
    def tensor_bytes(self):
        row = math.ceil(self.sizes[0] * self.unit / CHUNK) * CHUNK
        return row + sum((size - 1) * stride for size, stride in zip(self.sizes[1:], self.strides))

    @property
    def rows(self):
        channels = self.rank - 2 if self.interleave else 0
        walked = [i for i in range(self.rank) if i != channels]
        return self.pixels or math.prod(math.ceil(self.box[i] / self.steps[i]) for i in walked)

    @property
    def row_bytes(self):
        return self.unit if self.interleave else self.box[0] * self.unit


@dataclasses.dataclass
class Copy:
    action: str  # It is "load", "store", "prefetch" or the name of a reduction.
    map: Map
    coordinates: tuple = (0, 0)
    offsets: "tuple | None" = None  # Only im2col has them.
    shared_offset: int = 0
    map_offset: int = 0
    replacements: tuple = ()  # Each is a field, a dimension or None, and a value. They are made before the copy.


def padded_strides(chance, sizes, unit, alignment):
    strides, extent = [], sizes[0] * unit
    for size in sizes[1:]:
        strides.append((math.ceil(extent / alignment) + chance.randint(0, 1)) * alignment)
        extent = strides[-1] * size
    return tuple(strides)


def random_map(chance, types, least_rank, interleave):
    kind = chance.choice(types)
    element = TYPE_BYTES[kind]
    rank = chance.randint(3 if interleave else least_rank, 5)
    swizzle = 1 if interleave == 2 else chance.randint(0, 3)

    chunks = chance.choice([1 << swizzle, chance.randint(1, 1 << swizzle)]) if swizzle else chance.randint(1, 6)
    width = chance.randint(1, 20 if interleave else 200 // element)
    sizes = (width, *(chance.randint(1, 5) for _ in range(rank - 1)))
    box = (chunks * CHUNK // element, *(chance.randint(1, 16 // rank) for _ in range(rank - 1)))
    steps = tuple(chance.choice([1, 1, chance.randint(1, 4)]) for _ in range(rank))

    strides = padded_strides(chance, sizes, CHUNK * interleave or element, CHUNK * max(interleave, 1))
    fill = chance.randint(0, 1) if kind in FLOATS else 0
    return Map(kind, sizes, strides, box, steps, interleave, swizzle, chance.randint(0, 3), fill)


def make_im2col(chance, copy):
    """Gives the map corners, and moves the start between them. Only a load may reach outside the images."""
    tensor, coordinates, lower, upper = copy.map, list(copy.coordinates), [], []
    reach = 2 if copy.action == "load" else 0
    first = 0 if tensor.interleave else 1

    for dimension in range(first, first + tensor.rank - 2):
        size = tensor.sizes[dimension]
        lower.append(chance.randint(-reach, min(1, size - 1)))
        upper.append(chance.randint(max(-2, lower[-1] + 1 - size), reach))
        coordinates[dimension] = chance.randint(lower[-1], size + upper[-1] - 1)

    tensor.pixels, tensor.lower, tensor.upper = chance.randint(1, 60), tuple(lower), tuple(upper)
    copy.coordinates = tuple(coordinates)
    copy.offsets = tuple(chance.randint(0, reach) for _ in lower)


def random_copy(chance, action, types=TYPES, im2col=False, interleave=0):
    tensor = random_map(chance, types, 3 if im2col else 1, interleave)
    least = -2 if action == "load" else 0
    units_in_chunk = max(CHUNK // tensor.unit, 1)
    column = chance.randint(least, tensor.sizes[0] // units_in_chunk) * units_in_chunk
    others = (chance.choice([0, 0, chance.randint(least, size)]) for size in tensor.sizes[1:])

    copy = Copy(action, tensor, (column, *others), shared_offset=128 * chance.randint(0, 8))
    if im2col:
        make_im2col(chance, copy)
    if tensor.rows * max(tensor.row_bytes, CHUNK << tensor.swizzle) + copy.shared_offset > SHARED_BYTES:
        return random_copy(chance, action, types, im2col, interleave)
    return copy


def copy_groups():
    chance = random.Random(1)
    groups = {}
    for action in "load", "store":
        for mode in "tiled", "im2col":
            for interleave, count in (0, 150), (1, 30), (2, 30):
                groups[f"{mode} {action}, interleave {interleave}"] = [
                    random_copy(chance, action, im2col=mode == "im2col", interleave=interleave) for _ in range(count)]

    for operation, types in REDUCTIONS.items():
        for kind in types:
            width = 128 // TYPE_BYTES[kind]
            dense = Copy(operation, Map(kind, (width, 128), (128,), (width, 128)))
            groups[f"{operation}.{kind}"] = [dense, *(random_copy(chance, operation, [kind], i > 1) for i in range(3))]

    groups["prefetch"] = [random_copy(chance, "prefetch", im2col=i > 5) for i in range(10)]
    groups["changed maps"] = [Copy("load", Map(), replacements=(change,)) for change in [
        ("box_dim", 1, 7), ("global_dim", 0, 5), ("global_stride", 0, 64), ("element_stride", 1, 3),
        ("elemtype", None, 11), ("swizzle_mode", None, 2)]]
    return groups


def spoil(chance, tensor):
    """Sets one argument to a value that is at or past a limit."""
    name = chance.choice([field.name for field in dataclasses.fields(tensor) if field.name != "type"])
    old = getattr(tensor, name)
    limit = chance.choice([1, 4, 8, 16, 32, 128, 256, 1024, 32768])
    if name in ("sizes", "strides"):
        limit = chance.choice([limit, 1 << 31, 1 << 32, 1 << 40])
    elif name in ("lower", "upper"):
        limit *= chance.choice([1, -1])
    value = limit + chance.randint(-1, 1)

    if isinstance(old, tuple) and old:
        index = chance.randrange(len(old))
        setattr(tensor, name, (*old[:index], value, *old[index + 1:]))
    elif isinstance(old, int):
        setattr(tensor, name, value)


def encoding_groups():
    """Each case is a map and an address. Nothing is copied, so they need not fit any memory."""
    chance = random.Random(2)
    groups = {}
    for mode in "tiled", "im2col":
        for spoiled in range(3):
            cases = groups[f"{mode} maps with {spoiled} odd arguments"] = []
            for _ in range(400):
                interleave = chance.choice([0, 0, 1, 2])
                tensor = random_copy(chance, "load", im2col=mode == "im2col", interleave=interleave).map
                for _ in range(spoiled):
                    spoil(chance, tensor)
                address = chance.getrandbits(chance.choice([40, 48, 54])) * chance.choice([8, 32, 32, 32])
                cases.append((tensor, address))
    return groups


def replacements():
    chance = random.Random(3)
    fields = [("global_address", None), ("rank", None), *(("global_stride", i) for i in range(4))]
    fields += [(name, i) for name in ("box_dim", "global_dim", "element_stride") for i in range(5)]
    constants = {"elemtype": len(TYPES), "interleave_layout": 3, "swizzle_mode": 4, "fill_mode": 2}

    cases = [(*field, value) for field in fields for value in (0, 1, 3, 256, chance.getrandbits(64))]
    return cases + [(name, None, value) for name, count in constants.items() for value in range(count)]


def changed(*change):
    return Copy("load", Map(), replacements=(change,))


def images(**changes):
    return Map(sizes=(16, 5, 4, 3), strides=(64, 320, 1280), pixels=16, **changes)


ORIGIN = (0, 0, 0, 0)

# Each copy that faults, and what warpstep is to say of it.
FAULTS = {
    "it is .3d, but its map has rank 2": Copy("load", Map(), (0, 0, 0)),
    "it is tiled, but its map is im2col": Copy("load", images(), ORIGIN),
    "coordinate 0 is 2, but must be a multiple of 4": Copy("prefetch", Map(), (2, 0)),
    "coordinate 1 is -1, but only a load may start before": Copy("store", Map(), (0, -1)),
    "coordinate 1 is 5, but its map's corners allow only 0 to 4": Copy("load", images(), (0, 5, 0, 0), (0, 0)),
    "its map's corners reach outside dimension 2": Copy("store", images(upper=(0, 1)), ORIGIN, (0, 0)),
    "its reduction does not exist for its map's type, which is f32": Copy("min", Map("f32")),
    "must be a multiple of 128": Copy("load", Map(), shared_offset=64),
    "must be a multiple of 64": Copy("load", Map(), map_offset=16),
    "the rows of its box are not a multiple of 16 bytes": changed("box_dim", 0, 3),
    "it fills with NaN, but its elements are integers": changed("fill_mode", None, 1),
    "dimension 1 of its tensor is empty": changed("global_dim", 1, 0),
    "an interleaved tensor needs at least 3 dimensions": changed("interleave_layout", None, 1),
}
