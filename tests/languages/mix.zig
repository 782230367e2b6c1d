//! Ordinary Zig: its standard library, error unions, odd integers, and safety checks.
const std = @import("std");

extern fn warpway_global_id(dim: c_uint) usize;

const Fields = packed struct(u32) { low: u3, middle: i13, high: u16 };

fn halve(number: u64) error{Odd}!u64 {
    return if (number % 2 == 1) error.Odd else number / 2;
}

export fn mix(out: [*]u64, seed: u32) void {
    const i = warpway_global_id(0);
    var generator = std.Random.SplitMix64.init(seed + i);
    var numbers: [6]u64 = undefined;
    for (&numbers) |*number| number.* = generator.next();
    std.sort.insertion(u64, &numbers, {}, std.sort.asc(u64));
    const fields: Fields = @bitCast(@as(u32, @truncate(numbers[2])));
    const wide: u96 = @as(u96, numbers[3]) * fields.high;
    const lanes: @Vector(4, u16) = @bitCast(numbers[4]);
    out[i] = (halve(numbers[i % 6]) catch fields.low) ^ @as(u64, @truncate(wide >> 20)) ^
        @abs(fields.middle) ^ @reduce(.Max, lanes);
}

export fn checks(out: [*]u64, which: u32) void {
    const table = [_]u64{ 1, 2, 3 };
    if (which == 9) @panic("not nine");
    out[0] = table[which] / out[1];
}
