# Writes each kernel's IR into the folder that is the argument, with what Julia itself computes.
include("../../include/warpway.jl")
using InteractiveUtils

function divide(out::Ptr{Int}, x::Int, y::Int)
    i = Warpway.global_id()
    quotient, rest = @inline fldmod1(x + i, y)
    unsafe_store!(out, quotient, 2i - 1)
    unsafe_store!(out, rest, 2i)
    nothing
end

struct Point
    x::Float64
    tag::Int8
    wide::Int128
end

@noinline stretch(point::Point, by) = Point(point.x * by, point.tag, point.wide * by)

function mixed(i::Int, seed::UInt32)
    point = stretch(Point(sqrt(i), i % Int8, Int128(seed) << 70), (3, 5, 7)[mod1(i, 3)])
    wave = round(Int, 1e6 * sin(point.x))
    hash(reinterpret(UInt64, point.x) ⊻ (point.wide >> 60) % UInt64) + gcd(i, 36) + wave % UInt64
end

function mix(out::Ptr{UInt64}, seed::UInt32)
    i = Warpway.global_id()
    unsafe_store!(out, mixed(i, seed), i)
    nothing
end

function mirror(out::Ptr{UInt64})
    tile = Warpway.shared(UInt64, 32)
    unsafe_store!(tile, Warpway.global_id(), Warpway.local_id())
    Warpway.barrier()
    unsafe_store!(out, unsafe_load(tile, Warpway.group_size() + 1 - Warpway.local_id()), Warpway.global_id())
    nothing
end

function throws(out::Ptr{UInt64}, which::UInt32)
    which == 10 && throw(ArgumentError("not $which"))
    which == 11 && error("not eleven")
    @assert which != 12
    unsafe_store!(out, (1, 2, 3)[Int8(which)])
    nothing
end

random(out::Ptr{Float32}) = (unsafe_store!(out, rand(Float32), Warpway.global_id()); nothing)

const TABLE = [1, 2, 3]
looks_up(out::Ptr{Int}) = (unsafe_store!(out, TABLE[Warpway.global_id()]); nothing)

compares(out::Ptr{Int}, x::Int) = (unsafe_store!(out, (x > 0 ? :up : x < 0 ? :down : :level) === (x > 5 ? :up : :down)); nothing)

cd(only(ARGS))
for (f, types) in [divide => (Ptr{Int}, Int, Int), compares => (Ptr{Int}, Int),
                   throws => (Ptr{UInt64}, UInt32),
                   random => (Ptr{Float32},), looks_up => (Ptr{Int},), mirror => (Ptr{UInt64},)]
    open(io -> code_llvm(io, f, types; raw = true, dump_module = true), "$f.ll", "w")
end
open(io -> code_llvm(io, mix, (Ptr{UInt64}, UInt32); raw = true, dump_module = true), "alone.ll", "w")
Warpway.emit("mix.ll", mix, (Ptr{UInt64}, UInt32))

# A method with a result, for a kernel in another language.
both(x::Int, y::Int) = @inline fldmod1(x, y)
text = sprint(io -> code_llvm(io, both, (Int, Int); raw = true, dump_module = true))
symbol = match(r"julia_both_\d+", text).match
write("both.ll", text)
write("caller.c", """
    #include <warpway.h>
    void $symbol(long *result, void *task, long x, long y);
    void divide(long *out, long x, long y) {
        $symbol(out + 2 * warpway_global_id(0), 0, x + 1 + warpway_global_id(0), y);
    }""")
write("mix.txt", join(mixed.(1:64, UInt32(12345)), "\n"))
for y in (5, -3)
    write("divide$y.txt", join([part for i in 1:32 for part in fldmod1(i - 16, y)], "\n"))
end
