// Follows a route through the variable's type and the thread's memory.
#include "device/reports/route_names.h"

#include "engine/traps.h"
#include "symbols/template_names.h"

// What a leg of a route starts from.
struct leg_start {
    const char *name;
    const struct type *type; // Of one object.
    uint64_t address;
    enum { ONE_OBJECT, POINTED_AT, ARRAY_ELEMENTS } shape;
    bool is_captured; // A captured `this` is named, since the source does not show that it is followed.
};

// A part of an object.
struct object_part {
    const char *path; // As in ".cells[1]". It is empty for the whole, and null if there is no such part.
    const struct type *type;
};

// A union's members and bit fields are passed over, since an offset does not single them out.
static const struct member *find_member_at(const struct type *type, uint64_t offset)
{
    if (type->kind != TYPE_STRUCT || type->aggregate->is_union)
        return NULL;

    size_t count;
    const struct member *members = type_members(type, &count);
    const struct member *found = NULL;
    for (size_t i = 0; i < count; i++) {
        // An empty base class has the offset of whatever follows it, so the last that fits is taken.
        if (!members[i].bit_size && offset - members[i].offset < members[i].type->size)
            found = &members[i];
    }
    return found;
}

// The members of a base class or an anonymous struct are named as the outer struct's own.
static void enter_member(struct arena *arena, struct object_part *part, const struct member *member)
{
    if (member->name)
        part->path = arena_format(arena, "%s.%s", part->path, member->name);
    part->type = member->type;
}

// A struct that is no more than a pointer is read for that pointer's sake.
static bool only_holds_pointer(const struct type *type)
{
    const struct member *member = find_member_at(type, 0);
    return member && member->type->size == type->size && member->type->kind == TYPE_POINTER;
}

// Goes down through members and elements to the part that `size` bytes cover. There is none in the middle of a scalar.
static struct object_part find_part(struct arena *arena, const struct type *type, uint64_t offset, uint64_t size)
{
    enum { DEEPEST_PART = 64 };
    struct object_part part = {"", type};
    for (unsigned depth = 0; depth < DEEPEST_PART; depth++) {
        if (!offset && part.type->size <= size && !only_holds_pointer(part.type))
            break;

        const struct member *member = find_member_at(part.type, offset);
        if (member) {
            enter_member(arena, &part, member);
            offset -= member->offset;
        } else if (part.type->kind == TYPE_ARRAY && part.type->target->size) {
            part.type = part.type->target;
            part.path = arena_format(arena, "%s[%lu]", part.path, offset / part.type->size);
            offset %= part.type->size;
        } else {
            break;
        }
    }
    return offset ? (struct object_part){0} : part;
}

static int64_t divide_rounding_down(int64_t dividend, int64_t divisor)
{
    int64_t quotient = dividend / divisor;
    return dividend % divisor < 0 ? quotient - 1 : quotient;
}

// Joins the start's name to the path of a part of its first object.
static const char *join_names(struct arena *arena, struct leg_start start, const char *path)
{
    if (start.shape == ONE_OBJECT)
        return arena_format(arena, "%s%s", start.name, path);
    if (start.shape == ARRAY_ELEMENTS || *path != '.')
        return arena_format(arena, "%s[0]%s", start.name, path);
    if (string_equal(start.name, "this") && !start.is_captured)
        return path + 1;
    if (string_equal(start.name, CLOSURE_NAME))
        return starts_with(path, ".this.") ? path + strlen(".this.") : path + 1;
    return arena_format(arena, "%s->%s", start.name, path + 1);
}

// Gives the part at an address, with its whole name as the path.
static struct object_part name_part(struct arena *arena, struct leg_start start, bool is_indexed, uint64_t address,
                                    uint64_t size)
{
    int64_t object_size = (int64_t)start.type->size;
    if (object_size <= 0 || !type_is_object(start.type))
        return (struct object_part){0};

    // A class that has one member is read whole, but the source names the member.
    if (start.is_captured && string_equal(start.name, "this") && start.type->size <= size)
        size = 0;

    int64_t offset = (int64_t)(address - start.address);
    int64_t index = divide_rounding_down(offset, object_size);
    struct object_part part = find_part(arena, start.type, (uint64_t)(offset - index * object_size), size);
    if (!part.path || (start.shape == ONE_OBJECT && index != 0))
        return (struct object_part){0};

    if (start.shape != ONE_OBJECT && (is_indexed || index != 0))
        part.path = arena_format(arena, "%s[%ld]%s", start.name, index, part.path);
    else
        part.path = join_names(arena, start, part.path);
    return part;
}

static struct leg_start start_at_object(const char *name, const struct type *type, uint64_t address)
{
    if (type->kind == TYPE_ARRAY)
        return (struct leg_start){name, type->target, address, ARRAY_ELEMENTS};
    return (struct leg_start){name, type, address, ONE_OBJECT};
}

static struct leg_start start_at_pointer(const char *name, const struct type *type, uint64_t value)
{
    if (type->kind == TYPE_REFERENCE)
        return start_at_object(name, type->target, value);
    return (struct leg_start){name, type->target, value, POINTED_AT};
}

// Moves the start on to the pointer that the leg ends at. The value of an index is no longer known.
static bool follow_leg(const struct naming *naming, struct route_leg leg, struct leg_start *start)
{
    uint64_t address = start->address + (uint64_t)leg.offset;
    struct object_part part = name_part(naming->arena, *start, false, address, 0);
    if (leg.stride || !part.path || (part.type->kind != TYPE_POINTER && part.type->kind != TYPE_REFERENCE))
        return false;

    uint64_t value;
    if (!thread_read_memory(naming->thread, address, &value, sizeof value))
        return false;

    bool is_captured = string_equal(start->name, CLOSURE_NAME);
    *start = start_at_pointer(part.path, part.type, value);
    start->is_captured = is_captured;
    return true;
}

// If the leg indexes an array that is a member, this gives that array, since the index may have left the struct.
static struct leg_start enter_indexed_member(struct arena *arena, struct route_leg leg, struct leg_start start)
{
    bool indexes_whole = start.shape != ONE_OBJECT && leg.stride == start.type->size;
    if (!leg.stride || indexes_whole)
        return start;

    enum { DEEPEST_MEMBER = 64 };
    struct object_part part = {"", start.type};
    uint64_t offset = 0;
    for (unsigned depth = 0; depth < DEEPEST_MEMBER; depth++) {
        const struct member *member = find_member_at(part.type, (uint64_t)leg.offset - offset);
        if (!member)
            break;
        enter_member(arena, &part, member);
        offset += member->offset;
    }

    if (part.type == start.type || part.type->kind != TYPE_ARRAY)
        return start;
    return start_at_object(join_names(arena, start, part.path), part.type, start.address + offset);
}

static bool find_first_start(const struct naming *naming, const struct variable *variable, struct leg_start *start)
{
    struct warp *warp = naming->thread.warp;
    const struct call_frame *call = &naming->call;
    const struct location *location = &variable->location;
    uint64_t values[WARP_SIZE];

    if (location->kind == LOCATION_MEMORY) {
        if (!location->variable || !warp_variable_address(warp, call->id, location->variable, values))
            return false;
        *start = start_at_object(variable->name, variable->type, values[0] + location->value);
        return true;
    }

    struct image *image = kernel_describe(launch_describe(warp_launch(warp))->kernel)->image;
    if (image_register_state(image, call->function, call->instruction, location->reg) != REGISTER_READY)
        return false;
    warp_read_register(warp, call->id, location->reg, values);
    *start = start_at_pointer(variable->name, variable->type, values[naming->thread.lane]);
    return true;
}

struct route_name name_route(const struct naming *naming, const struct variable *variable, struct access_route route)
{
    struct leg_start start;
    if (!find_first_start(naming, variable, &start))
        return (struct route_name){0};
    if (route.symbol)
        route.legs[0].offset -= (int64_t)variable->location.value;

    for (size_t i = 0; i + 1 < route.leg_count; i++)
        if (!follow_leg(naming, route.legs[i], &start))
            return (struct route_name){0};

    // A library's function may go on from the pointer that it is given, so another address is only less likely.
    struct route_leg leg = route.legs[route.leg_count - 1];
    bool is_where_expected = leg.stride || naming->address == start.address + (uint64_t)leg.offset;
    start = enter_indexed_member(naming->arena, leg, start);

    struct object_part part = name_part(naming->arena, start, leg.stride != 0, naming->address, naming->size);
    bool fits_index = !leg.stride || leg.stride == start.type->size;
    bool fits_types = part.path && part.type->size == naming->size && fits_index && is_where_expected;
    return (struct route_name){part.path, start.address, fits_types};
}

bool find_typed_place(const struct naming *naming, const struct variable *variable, struct typed_place *place)
{
    if (!variable->name || !variable->type)
        return false;

    enum type_kind kind = variable->type->kind;
    bool leads_elsewhere = kind == TYPE_POINTER || kind == TYPE_REFERENCE;
    bool is_in_memory = variable->location.kind == LOCATION_MEMORY;
    if (!is_in_memory && !(leads_elsewhere && variable->location.kind == LOCATION_REGISTER))
        return false;

    struct leg_start start;
    if (!find_first_start(naming, variable, &start))
        return false;

    *place = (struct typed_place){variable->name, variable->type, start.address, kind == TYPE_POINTER};
    if (!leads_elsewhere)
        return true;
    place->type = variable->type->target;
    return !is_in_memory || thread_read_memory(naming->thread, start.address, &place->address, sizeof place->address);
}

struct place_part name_place_part(struct arena *arena, struct typed_place place, uint64_t address, uint64_t size)
{
    // An array that has no size is dynamic shared memory, which goes on as a pointer's elements do.
    bool is_unbounded = place.is_pointer || (place.type->kind == TYPE_ARRAY && !place.type->count);
    bool is_beyond = address - place.address >= place.type->size;
    if (is_beyond && !is_unbounded)
        return (struct place_part){0};
    if (!is_unbounded && address == place.address && place.type->size <= size)
        return (struct place_part){place.name, place.type->size, false, place.type};

    struct leg_start start = {place.name, place.type, place.address, POINTED_AT};
    if (!place.is_pointer)
        start = start_at_object(place.name, place.type, place.address);

    struct object_part part = name_part(arena, start, false, address, size);
    return (struct place_part){part.path, part.path ? part.type->size : 0, is_beyond, part.type};
}
