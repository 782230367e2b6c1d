//! The rows. Where several are for one operation, the reader takes the first that fits.

use rspirv::spirv::{Op, OpenclStd100Op as Cl, Scope, StorageClass};

use super::Parameter::{Data, Expected, Flag, Pointer, Signed, Unsigned};
use super::Slot::{Argument, Device, Fence, Gather, Is, Literal, One, Ordered};
use super::{
    Access, Class, Guard, Order, Parameter, ROUNDINGS, Returns, Row, SEQ_CST, Slot, Target,
};
use crate::grammar::Operation;
use crate::handle::Handle;

const WORKGROUP: Slot = Is(Scope::Workgroup as u32);
const SUBGROUP: Slot = Is(Scope::Subgroup as u32);
const GROUPS: [(&str, Slot); 2] = [("work_group", WORKGROUP), ("sub_group", SUBGROUP)];
const SCANS: [&str; 3] = ["reduce", "scan_inclusive", "scan_exclusive"];
const BYTES: Parameter = Pointer(Access::Plain, Target::Void);

struct Table(Vec<Row>);

pub(super) fn rows() -> Vec<Row> {
    let mut table = Table(Vec::new());
    table.math();
    table.vectors_in_memory();
    table.relations();
    table.atomics();
    table.barriers();
    table.groups();
    table.subgroups();
    table.pipes();
    table.events();
    table.others();
    table.0
}

/// Arguments in their own order, after some other operands.
fn after(first: &[Slot], parameters: &[Parameter]) -> Vec<Slot> {
    let arguments = parameters.iter().enumerate().map(|(index, &it)| Argument(index, it));
    first.iter().copied().chain(arguments).collect()
}

fn just(parameters: &[Parameter]) -> Vec<Slot> {
    after(&[], parameters)
}

impl Row {
    fn of(&mut self, class: Class) -> &mut Row {
        self.class = class;
        self
    }

    fn gives(&mut self, result: Returns) -> &mut Row {
        self.result = result;
        self
    }

    fn when(&mut self, guard: Guard) -> &mut Row {
        self.guard = guard;
        self
    }

    fn legacy(&mut self) {
        self.is_legacy = true;
    }
}

/// The class that the name of an instruction such as `GroupUMin` gives.
fn class_of(op: Op) -> Class {
    let name = format!("{op:?}");
    let has = |parts: &[&str]| parts.iter().any(|it| name.contains(it));
    match () {
        _ if has(&["FAdd", "FMul", "FMin", "FMax"]) => Class::Float,
        _ if has(&["UMin", "UMax"]) => Class::Unsigned,
        _ if has(&["SMin", "SMax"]) => Class::Signed,
        _ if has(&["Exchange", "Load", "Store"]) => Class::Any,
        _ => Class::Integer,
    }
}

impl Table {
    fn add(&mut self, name: String, operation: Operation, operands: Vec<Slot>) -> &mut Row {
        let (class, result, guard) = (Class::Any, Returns::Same, Guard::None);
        self.0.push(Row { name, operation, class, operands, result, guard, is_legacy: false });
        self.0.last_mut().expect("a row was just added")
    }

    fn core(&mut self, name: impl Into<String>, op: Op, operands: Vec<Slot>) -> &mut Row {
        self.add(name.into(), Operation::Core(op), operands)
    }

    fn math(&mut self) {
        for operation in Operation::all() {
            let Operation::Extended(op) = operation else { continue };
            let full = format!("{op:?}");
            let (name, class) = match (op, full.split_once('_')) {
                (Cl::printf, _) => continue,
                _ if full.starts_with("vload") || full.starts_with("vstore") => continue,
                (Cl::fclamp, _) => ("clamp", Class::Float),
                (Cl::fmax_common, _) => ("max", Class::Float),
                (Cl::fmin_common, _) => ("min", Class::Float),
                (_, Some(("s", name))) => (name, Class::Signed),
                (_, Some(("u", name))) => (name, Class::Unsigned),
                _ => (full.as_str(), Class::Any),
            };
            let mut parameters = vec![Data; operation.operands().len()];
            let last = match op {
                Cl::fract | Cl::modf | Cl::sincos => Pointer(Access::Plain, Target::Data),
                Cl::frexp | Cl::lgamma_r | Cl::remquo => Pointer(Access::Plain, Target::Ints),
                Cl::ldexp | Cl::pown | Cl::rootn | Cl::select => Signed,
                Cl::nan | Cl::shuffle | Cl::shuffle2 | Cl::s_upsample | Cl::prefetch => Unsigned,
                _ => Data,
            };
            parameters.pop();
            parameters.push(last);
            if op == Cl::prefetch {
                parameters[0] = Pointer(Access::Const, Target::Declared);
            }
            self.add(name.into(), operation, just(&parameters)).of(class);
        }
        self.core("dot", Op::Dot, just(&[Data, Data])).of(Class::Float);
    }

    fn vectors_in_memory(&mut self) {
        let load = |target| just(&[Unsigned, Pointer(Access::Const, target)]);
        let store = |target| just(&[Data, Unsigned, Pointer(Access::Plain, target)]);
        let mut add = |name: String, op, mut operands: Vec<Slot>, literal: Option<u32>, lanes| {
            operands.extend(literal.map(Literal));
            self.add(name, Operation::Extended(op), operands).when(Guard::Lanes(lanes));
        };
        let mut stores = vec![("vstore_half".to_owned(), Cl::vstore_half, Cl::vstore_half_r, 1)];
        stores.push(("vstorea_half".into(), Cl::vstore_half, Cl::vstore_half_r, 1));
        add("vload_half".into(), Cl::vload_half, load(Target::Half), None, 1);
        add("vloada_half".into(), Cl::vload_half, load(Target::Half), None, 1);
        for n in [2, 3, 4, 8, 16] {
            add(format!("vload{n}"), Cl::vloadn, load(Target::Lane), Some(n), n);
            add(format!("vload_half{n}"), Cl::vload_halfn, load(Target::Half), Some(n), n);
            add(format!("vloada_half{n}"), Cl::vloada_halfn, load(Target::Half), Some(n), n);
            add(format!("vstore{n}"), Cl::vstoren, store(Target::Lane), None, n);
            stores.push((format!("vstore_half{n}"), Cl::vstore_halfn, Cl::vstore_halfn_r, n));
            stores.push((format!("vstorea_half{n}"), Cl::vstorea_halfn, Cl::vstorea_halfn_r, n));
        }
        for (name, op, rounding_op, lanes) in stores {
            for (mode, suffix) in (0..).zip(ROUNDINGS) {
                add(format!("{name}{suffix}"), rounding_op, store(Target::Half), Some(mode), lanes);
            }
            add(name, op, store(Target::Half), None, lanes);
        }
    }

    fn relations(&mut self) {
        for (name, op) in [
            ("isequal", Op::FOrdEqual),
            ("isnotequal", Op::FUnordNotEqual),
            ("isgreater", Op::FOrdGreaterThan),
            ("isgreaterequal", Op::FOrdGreaterThanEqual),
            ("isless", Op::FOrdLessThan),
            ("islessequal", Op::FOrdLessThanEqual),
            ("islessgreater", Op::FOrdNotEqual),
            ("isordered", Op::Ordered),
            ("isunordered", Op::Unordered),
            ("isfinite", Op::IsFinite),
            ("isinf", Op::IsInf),
            ("isnan", Op::IsNan),
            ("isnormal", Op::IsNormal),
            ("signbit", Op::SignBitSet),
        ] {
            let count = Operation::Core(op).operands().len();
            self.core(name, op, just(&vec![Data; count])).gives(Returns::Flag);
        }
    }

    fn atomics(&mut self) {
        let updates = [
            ("add", Op::AtomicIAdd),
            ("sub", Op::AtomicISub),
            ("and", Op::AtomicAnd),
            ("or", Op::AtomicOr),
            ("xor", Op::AtomicXor),
            ("min", Op::AtomicSMin),
            ("min", Op::AtomicUMin),
            ("max", Op::AtomicSMax),
            ("max", Op::AtomicUMax),
        ];
        for (prefix, bits) in [("atomic", 32), ("atom", 64)] {
            let mut add = |name: &str, op, rest: &[Slot]| {
                let first =
                    [Argument(0, Pointer(Access::Volatile, Target::Data)), Device, Ordered(0)];
                let row = self.core(format!("{prefix}_{name}"), op, [&first, rest].concat());
                row.of(class_of(op)).when(Guard::Bits(bits)).legacy();
            };
            updates.into_iter().for_each(|(name, op)| add(name, op, &[Argument(1, Data)]));
            add("xchg", Op::AtomicExchange, &[Argument(1, Data)]);
            add("inc", Op::AtomicIIncrement, &[]);
            add("dec", Op::AtomicIDecrement, &[]);
            add(
                "cmpxchg",
                Op::AtomicCompareExchange,
                &[Ordered(0), Argument(2, Data), Argument(1, Data)],
            );
        }
        let of_floats =
            [("add", Op::AtomicFAddEXT), ("min", Op::AtomicFMinEXT), ("max", Op::AtomicFMaxEXT)];
        for (name, op) in updates.into_iter().chain(of_floats) {
            self.c11(&format!("fetch_{name}"), op, 1, &[Argument(1, Data)]);
        }
        self.c11("exchange", Op::AtomicExchange, 1, &[Argument(1, Data)]);
        self.c11("store", Op::AtomicStore, 1, &[Argument(1, Data)]);
        self.c11("load", Op::AtomicLoad, 1, &[]);
        self.c11("flag_test_and_set", Op::AtomicFlagTestAndSet, 1, &[]);
        self.c11("flag_clear", Op::AtomicFlagClear, 1, &[]);
        for name in ["compare_exchange_strong", "compare_exchange_weak"] {
            self.c11(
                name,
                Op::AtomicCompareExchange,
                2,
                &[Argument(2, Data), Argument(1, Expected)],
            );
        }
    }

    /// The three forms of an atomic: with orders and a scope, with orders, and with neither.
    fn c11(&mut self, name: &str, op: Op, orders: usize, values: &[Slot]) {
        let is_flag = name.starts_with("flag");
        let pointer =
            Argument(0, Pointer(Access::Atomic, if is_flag { Target::Ints } else { Target::Data }));
        let first = 1 + values.len();
        let given: Vec<_> =
            (first..first + orders).map(|it| Argument(it, Parameter::Order)).collect();
        for (suffix, scope, orders) in [
            ("_explicit", Argument(first + orders, Parameter::Scope), &given),
            ("_explicit", Device, &given),
            ("", Device, &vec![Ordered(SEQ_CST); orders]),
        ] {
            let operands = [&[pointer, scope], &orders[..], values].concat();
            let row = self.core(format!("atomic_{name}{suffix}"), op, operands).of(class_of(op));
            if op == Op::AtomicFlagTestAndSet {
                row.gives(Returns::Bool);
            }
        }
    }

    fn barriers(&mut self) {
        let (flags, scope) = (Fence(Order::Strongest), Argument(1, Parameter::Scope));
        self.core("barrier", Op::ControlBarrier, vec![WORKGROUP, WORKGROUP, flags]).legacy();
        for (group, members) in GROUPS {
            self.core(format!("{group}_barrier"), Op::ControlBarrier, vec![members, scope, flags]);
            self.core(
                format!("{group}_barrier"),
                Op::ControlBarrier,
                vec![members, members, flags],
            );
        }
        for (name, order) in [("mem_fence", 8), ("read_mem_fence", 2), ("write_mem_fence", 4)] {
            self.core(name, Op::MemoryBarrier, vec![WORKGROUP, Fence(Order::Is(order))]).legacy();
        }
        let operands = vec![Argument(2, Parameter::Scope), Fence(Order::Argument(1))];
        self.core("atomic_work_item_fence", Op::MemoryBarrier, operands);
    }

    fn groups(&mut self) {
        for (group, scope) in GROUPS {
            for (name, op) in [("all", Op::GroupAll), ("any", Op::GroupAny)] {
                self.core(format!("{group}_{name}"), op, after(&[scope], &[Flag]))
                    .gives(Returns::Flag);
            }
            for count in 1..=3 {
                let operands = vec![scope, Argument(0, Data), Gather(1, count)];
                self.core(format!("{group}_broadcast"), Op::GroupBroadcast, operands);
            }
            for (name, op) in [
                ("add", Op::GroupIAdd),
                ("add", Op::GroupFAdd),
                ("min", Op::GroupSMin),
                ("min", Op::GroupUMin),
                ("min", Op::GroupFMin),
                ("max", Op::GroupSMax),
                ("max", Op::GroupUMax),
                ("max", Op::GroupFMax),
                ("mul", Op::GroupIMulKHR),
                ("mul", Op::GroupFMulKHR),
                ("and", Op::GroupBitwiseAndKHR),
                ("or", Op::GroupBitwiseOrKHR),
                ("xor", Op::GroupBitwiseXorKHR),
                ("logical_and", Op::GroupLogicalAndKHR),
                ("logical_or", Op::GroupLogicalOrKHR),
                ("logical_xor", Op::GroupLogicalXorKHR),
            ] {
                for (kind, scan) in (0..).zip(SCANS) {
                    self.scan(format!("{group}_{scan}_{name}"), op, [scope, Literal(kind)], None);
                }
            }
        }
        let event = Parameter::Handle(Handle::Event);
        let (to, from) =
            (Pointer(Access::Plain, Target::Declared), Pointer(Access::Const, Target::Declared));
        let mut operands = after(&[WORKGROUP], &[to, from, Unsigned, event]);
        operands.insert(4, One);
        self.core("async_work_group_copy", Op::GroupAsyncCopy, operands)
            .gives(Returns::Handle(Handle::Event));
        let operands = after(&[WORKGROUP], &[to, from, Unsigned, Unsigned, event]);
        self.core("async_work_group_strided_copy", Op::GroupAsyncCopy, operands)
            .gives(Returns::Handle(Handle::Event));
        let events = Pointer(Access::Plain, Target::Handle(Handle::Event));
        self.core("wait_group_events", Op::GroupWaitEvents, after(&[WORKGROUP], &[Signed, events]));
    }

    fn scan(&mut self, name: String, op: Op, first: [Slot; 2], cluster: Option<Parameter>) {
        let is_logical = name.contains("logical");
        let parameters: Vec<_> =
            [if is_logical { Flag } else { Data }].into_iter().chain(cluster).collect();
        let row = self.core(name, op, after(&first, &parameters));
        if is_logical {
            row.gives(Returns::Flag)
        } else {
            row.of(class_of(op))
        };
    }

    fn subgroups(&mut self) {
        use Returns::Same;
        for (name, op, parameters, result) in [
            ("elect", Op::GroupNonUniformElect, &[][..], Returns::Flag),
            ("non_uniform_all", Op::GroupNonUniformAll, &[Flag], Returns::Flag),
            ("non_uniform_any", Op::GroupNonUniformAny, &[Flag], Returns::Flag),
            ("non_uniform_all_equal", Op::GroupNonUniformAllEqual, &[Data], Returns::Flag),
            ("non_uniform_broadcast", Op::GroupNonUniformBroadcast, &[Data, Unsigned], Same),
            ("broadcast_first", Op::GroupNonUniformBroadcastFirst, &[Data], Same),
            ("ballot", Op::GroupNonUniformBallot, &[Flag], Same),
            ("inverse_ballot", Op::GroupNonUniformInverseBallot, &[Unsigned], Returns::Flag),
            (
                "ballot_bit_extract",
                Op::GroupNonUniformBallotBitExtract,
                &[Unsigned; 2],
                Returns::Flag,
            ),
            ("ballot_find_lsb", Op::GroupNonUniformBallotFindLSB, &[Unsigned], Same),
            ("ballot_find_msb", Op::GroupNonUniformBallotFindMSB, &[Unsigned], Same),
            ("shuffle", Op::GroupNonUniformShuffle, &[Data, Unsigned], Same),
            ("shuffle_xor", Op::GroupNonUniformShuffleXor, &[Data, Unsigned], Same),
            ("shuffle_up", Op::GroupNonUniformShuffleUp, &[Data, Unsigned], Same),
            ("shuffle_down", Op::GroupNonUniformShuffleDown, &[Data, Unsigned], Same),
            ("rotate", Op::GroupNonUniformRotateKHR, &[Data, Signed], Same),
            ("clustered_rotate", Op::GroupNonUniformRotateKHR, &[Data, Signed, Unsigned], Same),
        ] {
            self.core(format!("sub_group_{name}"), op, after(&[SUBGROUP], parameters))
                .gives(result);
        }
        for (kind, name) in (0..).zip(["bit_count", "inclusive_scan", "exclusive_scan"]) {
            let operands = after(&[SUBGROUP, Literal(kind)], &[Unsigned]);
            self.core(
                format!("sub_group_ballot_{name}"),
                Op::GroupNonUniformBallotBitCount,
                operands,
            );
        }
        for (name, op) in [
            ("add", Op::GroupNonUniformIAdd),
            ("add", Op::GroupNonUniformFAdd),
            ("mul", Op::GroupNonUniformIMul),
            ("mul", Op::GroupNonUniformFMul),
            ("min", Op::GroupNonUniformSMin),
            ("min", Op::GroupNonUniformUMin),
            ("min", Op::GroupNonUniformFMin),
            ("max", Op::GroupNonUniformSMax),
            ("max", Op::GroupNonUniformUMax),
            ("max", Op::GroupNonUniformFMax),
            ("and", Op::GroupNonUniformBitwiseAnd),
            ("or", Op::GroupNonUniformBitwiseOr),
            ("xor", Op::GroupNonUniformBitwiseXor),
            ("logical_and", Op::GroupNonUniformLogicalAnd),
            ("logical_or", Op::GroupNonUniformLogicalOr),
            ("logical_xor", Op::GroupNonUniformLogicalXor),
        ] {
            for (kind, scan) in (0..).zip(SCANS) {
                self.scan(
                    format!("sub_group_non_uniform_{scan}_{name}"),
                    op,
                    [SUBGROUP, Literal(kind)],
                    None,
                );
            }
            self.scan(
                format!("sub_group_clustered_reduce_{name}"),
                op,
                [SUBGROUP, Literal(3)],
                Some(Unsigned),
            );
        }
        for (name, op, parameters) in [
            ("", Op::SubgroupShuffleINTEL, &[Data, Unsigned][..]),
            ("_xor", Op::SubgroupShuffleXorINTEL, &[Data, Unsigned]),
            ("_up", Op::SubgroupShuffleUpINTEL, &[Data, Data, Unsigned]),
            ("_down", Op::SubgroupShuffleDownINTEL, &[Data, Data, Unsigned]),
        ] {
            self.core(format!("intel_sub_group_shuffle{name}"), op, just(parameters));
        }
    }

    /// Clang adds the packet's size and alignment to each call.
    fn pipes(&mut self) {
        let (id, gives_id) =
            (Parameter::Handle(Handle::ReserveId), Returns::Handle(Handle::ReserveId));
        let reads =
            [Op::ReadPipe, Op::ReservedReadPipe, Op::ReserveReadPipePackets, Op::CommitReadPipe];
        let writes = [
            Op::WritePipe,
            Op::ReservedWritePipe,
            Op::ReserveWritePipePackets,
            Op::CommitWritePipe,
        ];
        for (
            access,
            verb,
            suffix,
            [plain, reserved, reserve, commit],
            [group_reserve, group_commit],
        ) in [
            (0, "read", "ro", reads, [Op::GroupReserveReadPipePackets, Op::GroupCommitReadPipe]),
            (
                1,
                "write",
                "wo",
                writes,
                [Op::GroupReserveWritePipePackets, Op::GroupCommitWritePipe],
            ),
        ] {
            let pipe = Parameter::Handle(Handle::Pipe(access));
            let with = |first: &[Slot], middle: &[Parameter]| {
                after(first, &[&[pipe], middle, &[Unsigned; 2]].concat())
            };
            self.core(format!("__{verb}_pipe_2"), plain, with(&[], &[BYTES]));
            self.core(format!("__{verb}_pipe_4"), reserved, with(&[], &[id, Unsigned, BYTES]));
            self.core(format!("__reserve_{verb}_pipe"), reserve, with(&[], &[Unsigned]))
                .gives(gives_id);
            self.core(format!("__commit_{verb}_pipe"), commit, with(&[], &[id]));
            self.core(
                format!("__get_pipe_num_packets_{suffix}"),
                Op::GetNumPipePackets,
                with(&[], &[]),
            );
            self.core(
                format!("__get_pipe_max_packets_{suffix}"),
                Op::GetMaxPipePackets,
                with(&[], &[]),
            );
            for (group, scope) in GROUPS {
                self.core(
                    format!("__{group}_reserve_{verb}_pipe"),
                    group_reserve,
                    with(&[scope], &[Unsigned]),
                )
                .gives(gives_id);
                self.core(
                    format!("__{group}_commit_{verb}_pipe"),
                    group_commit,
                    with(&[scope], &[id]),
                );
            }
        }
        self.core("is_valid_reserve_id", Op::IsValidReserveId, just(&[id])).gives(Returns::Bool);
    }

    fn events(&mut self) {
        let (event, queue) =
            (Parameter::Handle(Handle::DeviceEvent), Parameter::Handle(Handle::Queue));
        let events = |access| Pointer(access, Target::Handle(Handle::DeviceEvent));
        self.core("retain_event", Op::RetainEvent, just(&[event]));
        self.core("release_event", Op::ReleaseEvent, just(&[event]));
        self.core("create_user_event", Op::CreateUserEvent, vec![])
            .gives(Returns::Handle(Handle::DeviceEvent));
        self.core("is_valid_event", Op::IsValidEvent, just(&[event])).gives(Returns::Bool);
        self.core("set_user_event_status", Op::SetUserEventStatus, just(&[event, Signed]));
        self.core(
            "capture_event_profiling_info",
            Op::CaptureEventProfilingInfo,
            just(&[event, Signed, BYTES]),
        );
        self.core("get_default_queue", Op::GetDefaultQueue, vec![])
            .gives(Returns::Handle(Handle::Queue));
        let operands = just(&[queue, Unsigned, events(Access::Const), events(Access::Plain)]);
        self.core("enqueue_marker", Op::EnqueueMarker, operands);
    }

    fn others(&mut self) {
        for (name, class) in [
            ("__to_global", StorageClass::CrossWorkgroup),
            ("__to_local", StorageClass::Workgroup),
            ("__to_private", StorageClass::Function),
        ] {
            self.core(
                name,
                Op::GenericCastToPtrExplicit,
                vec![Argument(0, BYTES), Literal(class as u32)],
            );
        }
        self.core("get_fence", Op::GenericPtrMemSemantics, just(&[BYTES])).gives(Returns::Fence);
        for (name, op, result) in [
            ("channel_data_type", Op::ImageQueryFormat, Returns::From(0x10d0)),
            ("channel_order", Op::ImageQueryOrder, Returns::From(0x10b0)),
            ("num_mip_levels", Op::ImageQueryLevels, Returns::Same),
            ("num_samples", Op::ImageQuerySamples, Returns::Same),
        ] {
            self.core(format!("get_image_{name}"), op, just(&[Data])).gives(result);
        }
        self.core("bit_reverse", Op::BitReverse, just(&[Data]));
        self.core("bitfield_insert", Op::BitFieldInsert, just(&[Data, Data, Unsigned, Unsigned]));
        self.core(
            "bitfield_extract_signed",
            Op::BitFieldSExtract,
            just(&[Data, Unsigned, Unsigned]),
        );
        self.core(
            "bitfield_extract_unsigned",
            Op::BitFieldUExtract,
            just(&[Data, Unsigned, Unsigned]),
        );
        for (signs, [left, right, sum], plain, saturating) in [
            ("ss_int", [Signed, Signed, Signed], Op::SDot, Op::SDotAccSat),
            ("uu_uint", [Unsigned, Unsigned, Unsigned], Op::UDot, Op::UDotAccSat),
            ("su_int", [Signed, Unsigned, Signed], Op::SUDot, Op::SUDotAccSat),
            ("us_int", [Unsigned, Signed, Signed], Op::SUDot, Op::SUDotAccSat),
        ] {
            for (name, op, sum) in
                [("dot", plain, None), ("dot_acc_sat", saturating, Some(Argument(2, sum)))]
            {
                let order = |mut factors: [Slot; 2]| {
                    factors.rotate_left(usize::from(signs == "us_int"));
                    factors.into_iter().chain(sum)
                };
                self.core(name, op, order([Argument(0, left), Argument(1, right)]).collect())
                    .of(Class::Integer);
                let packed =
                    order([Argument(0, Unsigned), Argument(1, Unsigned)]).chain([Literal(0)]);
                self.core(format!("{name}_4x8packed_{signs}"), op, packed.collect());
            }
        }
        for (name, scope) in [("device", Is(Scope::Device as u32))].into_iter().chain(GROUPS) {
            self.core(format!("clock_read_{name}"), Op::ReadClockKHR, vec![scope])
                .when(Guard::Lanes(1));
            self.core(format!("clock_read_hilo_{name}"), Op::ReadClockKHR, vec![scope])
                .when(Guard::Lanes(2));
        }
    }
}
