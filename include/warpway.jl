"""
What a kernel in Julia can ask of its device, and `emit`, which prints one for Warpway.

    include("warpway.jl")
    function double(xs::Ptr{Float32})
        i = Warpway.global_id()
        unsafe_store!(xs, 2 * unsafe_load(xs, i), i)
        nothing
    end
    Warpway.emit("double.ll", double, (Ptr{Float32},))

Positions and dimensions count from 1. See docs/other-languages.md.
"""
module Warpway

using InteractiveUtils: code_llvm

for (name, first) in [:global_id => 1, :local_id => 1, :group_id => 1, :group_size => 0, :group_count => 0]
    @eval @inline $name(dim = 1) =
        ccall($("extern warpway_$name"), llvmcall, Csize_t, (Cuint,), (dim - 1) % Cuint) % Int + $first
end

"Waits for the whole group, and makes its writes visible to it."
@inline barrier() = ccall("extern warpway_barrier", llvmcall, Cvoid, ())

"A block of the group's shared memory for `count` values, a constant. It is not zeroed."
@inline shared(::Type{T}, count) where {T} = Ptr{T}(ccall("extern warpway_shared", llvmcall,
    Ptr{Cvoid}, (Csize_t, Csize_t), count * sizeof(T), Base.datatype_alignment(T)))

"""
Writes the `code_llvm` of `f` for arguments of `types` to `path`, then that of each method on plain
data that it reaches and that Julia has not inlined.
"""
function emit(path, f, types)
    signatures = Any[Base.signature_type(f, types)]
    is_plain(type) = type isa Type && (isbitstype(type) || type <: Type)
    open(path, "w") do io
        # The loop also visits what it appends.
        for signature in signatures
            callee, arguments... = signature.parameters
            callee = callee <: Type ? callee.parameters[1] : callee.instance
            code_llvm(io, callee, Tuple{arguments...}; raw = true, dump_module = true)
            code = first(only(Base.code_typed_by_type(signature)))
            for (statement, result) in zip(code.code, code.ssavaluetypes)
                Meta.isexpr(statement, :invoke) || continue
                target = statement.args[1]
                called = (target isa Core.MethodInstance ? target : target.def).specTypes
                result = Core.Compiler.widenconst(result)
                called isa DataType && result !== Union{} && isbitstype(result) || continue
                callee = called.parameters[1]
                Base.issingletontype(callee) || callee <: Type || continue
                all(is_plain, called.parameters) && !(called in signatures) && push!(signatures, called)
            end
        end
    end
end

end
