//! Runs one invocation of a shader and records what it does to the outside.
//!
//! Everything that the shader cannot compute comes from a [`World`]. Textures and operations that
//! are not modelled are fixed functions of their operands, smooth in the floats among them.

mod intrinsic;
mod memory;

use smallvec::SmallVec;

use super::value::{Exact, Lanes, Operand, expand};
use super::{
    BlockId, Edge, ExitKind, Function, GlobalKind, Math, Module, Numeric, Op, Scalar, Stage, Type,
    TypeDef, Value,
};
use memory::Memory;
pub use memory::{Observation, Place};

/// Supplies a run's inputs, and may watch or bend its course.
pub trait World {
    /// The value of an input. Equal arguments must give equal bits.
    fn input(&mut self, address: u64, ty: Scalar) -> u64;

    /// The value of a specialization constant.
    fn specialization(&mut self, _key: u64, _ty: Scalar, default: u64) -> u64 {
        default
    }

    /// The value of something undefined.
    fn undefined(&mut self, _ty: Scalar) -> u64 {
        0
    }

    /// The result of the arithmetic instruction `value`.
    fn compute(
        &mut self,
        _value: Value,
        op: Math,
        ty: Numeric,
        args: &[Operand<u64>],
    ) -> Lanes<u64> {
        expand(&mut Exact, op, ty, args)
    }

    /// An edge to take out of a block, whatever the shader chooses. Its choice is then observed.
    fn steer(&mut self, _block: BlockId) -> Option<usize> {
        None
    }
}

/// Why a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// It returned or was discarded.
    Finished,
    /// It used up its steps.
    OutOfSteps,
    /// It reached a block that is marked unreachable.
    Unreachable,
}

/// What a run did.
#[derive(Debug, Clone)]
pub struct Run {
    /// Its effects in order. The stores between two other effects count by their final values.
    pub trace: Vec<Observation>,
    /// Why it ended.
    pub end: End,
    /// How many instructions it ran.
    pub steps: u64,
}

/// Where each value of a function lies in the register file.
struct Frame<'a> {
    function: &'a Function,
    spans: Vec<(u32, u32)>,
    floating: Vec<Value>,
}

impl<'a> Frame<'a> {
    fn new(module: &Module, function: &'a Function, registers: &mut u32) -> Self {
        let mut frame =
            Self { function, spans: vec![(0, 0); function.insts.len()], floating: vec![] };
        for block in &function.blocks {
            let operands =
                block.insts.iter().flat_map(|&value| function[value].args.iter().copied());
            let defined = block.params.iter().chain(&block.insts).copied();
            for value in defined.chain(operands).chain(block.exit.uses()) {
                if frame.spans[value.index()].1 == 0 {
                    let start = *registers;
                    *registers += module.types.lanes(function[value].ty) as u32;
                    frame.spans[value.index()] = (start, *registers);
                    frame.floating.extend(function[value].op.is_floating().then_some(value));
                }
            }
        }
        frame
    }

    fn span(&self, value: Value) -> std::ops::Range<usize> {
        let (start, end) = self.spans[value.index()];
        start as usize..end as usize
    }
}

/// A function, laid out to be run many times.
pub struct Program<'a> {
    module: &'a Module,
    stage: Stage,
    /// The function itself, then the module's functions if it calls any.
    frames: Vec<Frame<'a>>,
    registers: u32,
}

impl<'a> Program<'a> {
    /// Prepares `function`, an entry point of `module` or a rewritten form of one.
    pub fn new(module: &'a Module, function: &'a Function, stage: Stage) -> Self {
        let calls = function.callees().next().is_some();
        let callees = module.functions.iter().filter(|_| calls);
        let mut registers = 0;
        let frames = [function].into_iter().chain(callees);
        let frames = frames.map(|function| Frame::new(module, function, &mut registers)).collect();
        Self { module, stage, frames, registers }
    }

    /// Runs for at most `steps` instructions.
    pub fn run(&self, world: &mut impl World, steps: u64) -> Run {
        let mut machine = Machine::new(self, world, steps);
        machine.start(self.stage);
        let end = machine.call(&self.frames[0]).err().unwrap_or(End::Finished);
        Run { steps: steps - machine.steps, trace: machine.memory.finish(), end }
    }
}

struct Machine<'a, W> {
    module: &'a Module,
    frames: &'a [Frame<'a>],
    world: &'a mut W,
    registers: Vec<u64>,
    globals: Vec<SmallVec<[u64; 2]>>,
    memory: Memory,
    steps: u64,
    /// The lanes being computed.
    result: Vec<u64>,
}

impl<'a, W: World> Machine<'a, W> {
    fn new(program: &'a Program, world: &'a mut W, steps: u64) -> Self {
        Self {
            module: program.module,
            frames: &program.frames,
            world,
            registers: vec![0; program.registers as usize],
            globals: Vec::with_capacity(program.module.globals.len()),
            memory: Memory::default(),
            steps,
            result: Vec::with_capacity(16),
        }
    }

    fn start(&mut self, stage: Stage) {
        let module = self.module;
        for global in &module.globals {
            let lanes = module.types.lanes(global.ty) as usize;
            self.result.clear();
            match &global.kind {
                GlobalKind::Variable(variable) => {
                    let (space, pointee) = module.types.pointer(global.ty).expect("a pointer");
                    let address = memory::base(global.key, space, variable.read_only, stage);
                    if let Some(initializer) = variable.initializer {
                        self.push_floating(initializer, pointee);
                        self.memory.store(&module.types, address, pointee, &self.result);
                    }
                    self.result.clear();
                    self.result.push(address);
                }
                &GlobalKind::Specialized(default) => {
                    let ty = global.ty.numeric().expect("a scalar").scalar;
                    self.result.push(self.world.specialization(global.key, ty, default));
                }
                GlobalKind::Derived(function) => {
                    let mut end = self.registers.len() as u32;
                    let frame = Frame::new(module, function, &mut end);
                    self.registers.resize(end as usize, 0);
                    self.load_floating(&frame, 0);
                    // One block of arithmetic can only run out of steps, which the shader then does too.
                    self.call(&frame).ok();
                }
                GlobalKind::Aggregate(parts) => {
                    parts.iter().for_each(|&(part, ty)| self.push_floating(part, ty));
                }
                GlobalKind::Null => {}
                GlobalKind::Opaque => self.result.push(global.key & 0xff),
            }
            self.result.resize(lanes, 0);
            self.globals.push(self.result.as_slice().into());
        }
        for (index, frame) in self.frames.iter().enumerate() {
            self.load_floating(frame, index);
        }
    }

    fn push_floating(&mut self, op: Op, ty: Type) {
        match op {
            Op::Const(id) => self.result.extend(&self.module.constants[id.index()].lanes),
            Op::Global(id) => self.result.extend(&self.globals[id.index()]),
            _ => self.module.types.for_each_lane(ty, &mut |lane| {
                self.result.push(lane.map_or(0, |ty| self.world.undefined(ty)));
            }),
        }
    }

    fn load_floating(&mut self, frame: &Frame, frame_index: usize) {
        for &value in &frame.floating {
            self.result.clear();
            match &frame.function[value] {
                inst if inst.op == Op::Variable => {
                    self.result.push(memory::local(frame_index, value))
                }
                inst => self.push_floating(inst.op, inst.ty),
            }
            self.registers[frame.span(value)].copy_from_slice(&self.result);
        }
    }

    fn gather(&mut self, frame: &Frame, values: &[Value]) {
        self.result.clear();
        values.iter().for_each(|&value| self.result.extend(&self.registers[frame.span(value)]));
    }

    /// Hands the gathered lanes to a block's parameters.
    fn enter(&mut self, frame: &Frame, block: BlockId) {
        let mut rest = self.result.as_slice();
        for &param in &frame.function[block].params {
            let (lanes, later) = rest.split_at(frame.span(param).len());
            self.registers[frame.span(param)].copy_from_slice(lanes);
            rest = later;
        }
    }

    /// Runs a function, leaving what it returns in `result`.
    fn call(&mut self, frame: &Frame) -> Result<(), End> {
        let mut id = Function::ENTRY;
        loop {
            let block = &frame.function[id];
            let cost = block.insts.len() as u64 + 1;
            self.steps = self.steps.checked_sub(cost).ok_or(End::OutOfSteps)?;
            for &value in &block.insts {
                self.execute(frame, value)?;
            }
            let operand =
                || self.registers[frame.span(block.exit.operand.expect("a condition")).start];
            let mut chosen = match &block.exit.kind {
                ExitKind::Jump => 0,
                kind @ (ExitKind::Branch | ExitKind::Switch(_)) => {
                    kind.edge_for(operand()).expect("a choice of edges")
                }
                ExitKind::Return => {
                    self.gather(frame, block.exit.operand.as_slice());
                    return Ok(());
                }
                ExitKind::Halt => return Err(End::Finished),
                ExitKind::Unreachable => return Err(End::Unreachable),
            };
            if let Some(forced) = self.world.steer(id) {
                self.memory.observe(Place::Branch, Scalar::U32, chosen as u64);
                chosen = forced;
            }
            let Edge { to, args } = &block.exit.edges[chosen];
            self.gather(frame, args);
            self.enter(frame, *to);
            id = *to;
        }
    }

    fn execute(&mut self, frame: &Frame, value: Value) -> Result<(), End> {
        let (function, types) = (frame.function, &self.module.types);
        let inst = &function[value];
        let arg = |index: usize| &self.registers[frame.span(inst.args[index])];
        let numeric = |value: Value| function[value].ty.numeric().expect("a numeric operand");
        let offset =
            |index| types.part(function[inst.args[0]].ty, index).expect("a part").1 as usize;
        let width = frame.span(value).len();
        self.result.clear();
        match inst.op {
            Op::Math(op) => {
                let operands: SmallVec<[_; 4]> = (inst.args.iter())
                    .map(|&arg| Operand {
                        ty: numeric(arg),
                        lanes: &self.registers[frame.span(arg)],
                    })
                    .collect();
                let lanes = self.world.compute(value, op, numeric(value), &operands);
                self.result.extend_from_slice(&lanes);
            }
            Op::Swizzle(swizzle) => {
                self.result.extend((0..width).map(|lane| arg(0)[swizzle.source(lane)]));
            }
            Op::Construct | Op::Copy => self.gather(frame, &inst.args),
            Op::Extract(index) => self.result.extend(&arg(0)[offset(index)..][..width]),
            Op::Insert(index) => {
                self.result.extend(arg(0));
                self.result[offset(index)..][..arg(1).len()].copy_from_slice(arg(1));
            }
            Op::Choose => self.result.extend(arg(if arg(0)[0] != 0 { 1 } else { 2 })),
            Op::Access => {
                let mut address = arg(0)[0];
                let mut ty = types.pointer(function[inst.args[0]].ty).expect("a pointer").1;
                for level in 1..inst.args.len() {
                    // An index past the end is undefined, so it may as well wrap.
                    let index = match types.definition(ty) {
                        Some(TypeDef::Struct(_)) => arg(level)[0],
                        _ => arg(level)[0] % u64::from(types.part_count(ty)),
                    };
                    let (part, offset) = types.part(ty, index as u32).expect("a part");
                    (ty, address) = (part, address.wrapping_add(offset));
                }
                self.result.push(address);
            }
            Op::Load => self.memory.load(types, arg(0)[0], inst.ty, self.world, &mut self.result),
            Op::Store => self.memory.store(types, arg(0)[0], function[inst.args[1]].ty, arg(1)),
            Op::Call(callee) => {
                let callee = &self.frames[1 + callee.index()];
                self.gather(frame, &inst.args);
                self.enter(callee, Function::ENTRY);
                self.call(callee)?;
            }
            Op::Intrinsic(id) => self.intrinsic(frame, inst, &self.module.intrinsics[id.index()]),
            Op::Const(_) | Op::Undef | Op::Global(_) | Op::Variable | Op::Param => {
                unreachable!("{:?} is never in a block", inst.op)
            }
        }
        self.registers[frame.span(value)].copy_from_slice(&self.result);
        Ok(())
    }
}
