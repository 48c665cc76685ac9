//! The e-graph's nodes.

use egg::{Id, Language};

use crate::ir::{Flags, Math, Numeric, Swizzle, Value};

/// What a node does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Head {
    /// A value that stays in the function: a load, a lookup, a block parameter.
    Leaf(Value),
    /// An entry of the graph's own table of constants.
    Const(u32),
    /// Arithmetic. `sub` is held as `add` and `neg`, and `transpose` as a swizzle.
    Math(Math),
    /// Lanes of a value that is itself neither a swizzle nor a construct.
    Swizzle(Swizzle),
    /// Lanes from several values; for a matrix, its columns.
    Construct,
    /// Its operand may stand in for this class, in relaxed uses only. It names the class, or two
    /// classes with the same stand-in would be merged by congruence.
    Approx(Id),
}

/// An e-node. Precision is part of its identity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub head: Head,
    pub ty: Numeric,
    pub flags: Flags,
    arity: u8,
    args: [Id; 4],
}

impl Node {
    pub fn new(head: Head, ty: Numeric, flags: Flags, operands: &[Id]) -> Self {
        let mut args = [Id::from(0); 4];
        args[..operands.len()].copy_from_slice(operands);
        Self { head, ty, flags, arity: operands.len() as u8, args }
    }

    pub fn math(&self) -> Option<Math> {
        match self.head {
            Head::Math(op) => Some(op),
            _ => None,
        }
    }

    /// The same node with commuting operands in their one order.
    pub fn ordered(mut self) -> Self {
        if self.math().is_some_and(Math::is_commutative) && self.args[0] > self.args[1] {
            self.args.swap(0, 1);
        }
        self
    }
}

impl Language for Node {
    /// egg indexes classes by this for its own matcher, which is not used.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        (self.head, self.ty, self.flags, self.arity)
            == (other.head, other.ty, other.flags, other.arity)
    }

    fn children(&self) -> &[Id] {
        &self.args[..self.arity.into()]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args[..self.arity.into()]
    }
}
