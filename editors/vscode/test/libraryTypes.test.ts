// Library types, and the types that a Natvis file describes, as values and as trees.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { type Client, test, testWithGdb } from "./client";
import { Program, warpstep } from "./programs";

const libraryTypes = new Program("cpp/library_types.cu");
const described = new Program("cpp/described.cu");
const natvis = new Program("cpp/described.natvis").source;

/** What the program says of the function that both sides run. Later sections have a heading, which has no arrow. */
function expectedOf(program: Program): Record<string, string> {
    const expected: Record<string, string> = {};
    for (const line of execFileSync(warpstep, ["run", program.path], { encoding: "utf8" }).split("\n")) {
        const [expression, value] = line.split(" => ");
        if (expression === undefined || value === undefined) break;
        expected[expression] = value;
    }
    return expected;
}

async function assertLocals(client: Client, program: Program): Promise<void> {
    const locals = await client.values(["Locals"]);
    const variables = Object.entries(expectedOf(program)).filter(([expression]) => /^\w+$/.test(expression));
    assert.ok(variables.length > 5);
    for (const [name, value] of variables) assert.equal(locals[name], value, name);
}

async function assertLibraryTypes(client: Client): Promise<void> {
    await assertLocals(client, libraryTypes);

    const rows = await client.variable(["Locals", "rows"]);
    const element = await client.variable(["Locals", "rows", "[1,2]"]);
    const other = await client.variable(["Locals", "columns", "[1,2]"]);
    assert.deepEqual([rows.indexedVariables, element.evaluateName], [6, "rows(1,2)"]);
    assert.equal(
        String(Number(element.value) - Number(other.value)),
        expectedOf(libraryTypes)["rows(1, 2) - columns(1, 2)"],
    );
    assert.deepEqual(await client.values(["Locals", "complex", "[Raw View]"]), { __re_: "1", __im_: "-2" });
}

async function assertDescribed(client: Client): Promise<void> {
    await assertLocals(client, described);

    const point = await client.values(["Locals", "point"]);
    assert.deepEqual(Object.keys(point), ["x", "Länge²", "side", "[Raw View]"]);
    assert.deepEqual([point.x, point["Länge²"], point.side], ["1.5", "6.25", "below by 2"]);
    assert.equal((await client.variable(["Locals", "point", "x"])).evaluateName, "point.x");
}

test("library types are values with elements in a kernel", async (client) => {
    await client.runTo(libraryTypes, "@examined");
    await assertLibraryTypes(client);
});

testWithGdb("library types are values with elements on the host", async (client) => {
    await client.runTo(libraryTypes, "@examined");
    await client.move("continue");
    await assertLibraryTypes(client);
});

test("visualizerFile describes the user's types, and a faulty one stops nothing", async (client) => {
    await client.runTo(described, "@examined", undefined, { visualizerFile: [described.source, natvis] });
    await assertDescribed(client);
    assert.match(client.output("important"), /described\.cu:1: not well-formed/);
});

testWithGdb("visualizerFile describes the user's types on the host", async (client) => {
    await client.runTo(described, "@examined", undefined, { visualizerFile: natvis });
    await client.move("continue");
    await assertDescribed(client);
});
