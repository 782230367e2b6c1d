//! `std::map` and `std::set`: a red-black tree, as in Cormen, Leiserson, Rivest and Stein.
//!
//! The tree's own node, its *header*, stands for the end. It is red, its parent is the root, and its children are the
//! first node and the last.

use core::ptr::null_mut;

use crate::runtime::c::routines;

#[repr(C)]
struct Fields {
    is_black: u32,
    parent: Node,
    children: [Node; 2],
}

/// A node of a tree that the caller may change, or null.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(in crate::runtime) struct Node(*mut Fields);

const NONE: Node = Node(null_mut());
const LEFT: usize = 0;
const RIGHT: usize = 1;

impl Node {
    fn parent(self) -> Node {
        // SAFETY: it is not null.
        unsafe { (*self.0).parent }
    }

    fn child(self, side: usize) -> Node {
        // SAFETY: it is not null.
        unsafe { (*self.0).children[side & 1] }
    }

    fn is_red(self) -> bool {
        // SAFETY: it is not null.
        self != NONE && unsafe { (*self.0).is_black } == 0
    }

    fn paint(self, is_red: bool) {
        // SAFETY: it is not null.
        unsafe { (*self.0).is_black = u32::from(!is_red) }
    }

    fn point(self, side: usize, to: Node) {
        // SAFETY: it is not null.
        unsafe { (*self.0).children[side & 1] = to }
    }

    fn set_parent(self, parent: Node) {
        if self != NONE {
            // SAFETY: it is not null.
            unsafe { (*self.0).parent = parent }
        }
    }

    fn adopt(self, side: usize, child: Node) {
        self.point(side, child);
        child.set_parent(self);
    }

    fn side(self) -> usize {
        usize::from(self.parent().child(LEFT) != self)
    }

    fn outermost(mut self, side: usize) -> Node {
        while self.child(side) != NONE {
            self = self.child(side);
        }
        self
    }

    /// The next node towards a side.
    fn step(mut self, side: usize) -> Node {
        // The root is the only other node that is its parent's parent, and it is black.
        let is_header = |node: Node| node.is_red() && node.parent().parent() == node;
        if is_header(self) {
            return self.child(1 - side);
        } else if self.child(side) != NONE {
            return self.child(side).outermost(1 - side);
        }
        while !is_header(self.parent()) && self.side() == side {
            self = self.parent();
        }
        self.parent()
    }

    /// Puts `other` in this node's place under its parent.
    fn give_place(self, other: Node, header: Node) {
        if self.parent() == header {
            header.set_parent(other);
            other.set_parent(header);
        } else {
            self.parent().adopt(self.side(), other);
        }
    }

    /// Moves this node down to a side, under its child from the other.
    fn rotate(self, side: usize, header: Node) {
        let risen = self.child(1 - side);
        self.give_place(risen, header);
        self.adopt(1 - side, risen.child(side));
        risen.adopt(side, self);
    }
}

fn insert(side: usize, mut node: Node, parent: Node, header: Node) {
    node.paint(true);
    [LEFT, RIGHT].into_iter().for_each(|side| node.point(side, NONE));
    if parent == header {
        header.set_parent(node);
        header.point(RIGHT, node);
    }
    if parent == header.child(side) {
        header.point(side, node);
    }
    parent.adopt(side, node);
    while node != header.parent() && node.parent().is_red() {
        let (parent, above) = (node.parent(), node.parent().parent());
        let (side, uncle) = (parent.side(), above.child(1 - parent.side()));
        above.paint(true);
        if uncle.is_red() {
            [parent, uncle].into_iter().for_each(|it| it.paint(false));
            node = above;
            continue;
        }
        if node.side() != side {
            parent.rotate(side, header);
        }
        above.child(side).paint(false);
        above.rotate(1 - side, header);
        break;
    }
    header.parent().paint(false);
}

fn remove(node: Node, header: Node) {
    let ends = [LEFT, RIGHT].map(|side| {
        if header.child(side) == node { node.step(1 - side) } else { header.child(side) }
    });
    // The node whose place goes has at most one child. If it is not `node`, it takes that one's place and colour.
    let has_both = node.child(LEFT) != NONE && node.child(RIGHT) != NONE;
    let gone = if has_both { node.step(RIGHT) } else { node };
    let mut short = gone.child(usize::from(gone.child(LEFT) == NONE));
    let (was_red, mut parent) = (gone.is_red(), gone.parent());
    gone.give_place(short, header);
    if has_both {
        node.give_place(gone, header);
        [LEFT, RIGHT].into_iter().for_each(|side| gone.adopt(side, node.child(side)));
        gone.paint(node.is_red());
        parent = if parent == node { gone } else { parent };
    }
    [LEFT, RIGHT].into_iter().for_each(|side| header.point(side, ends[side]));
    if was_red {
        return;
    }
    // The paths through `short` lack a black node.
    while parent != header && !short.is_red() {
        let side = usize::from(parent.child(LEFT) != short);
        if parent.child(1 - side).is_red() {
            parent.child(1 - side).paint(false);
            parent.paint(true);
            parent.rotate(side, header);
        }
        let sibling = parent.child(1 - side);
        if !sibling.child(1 - side).is_red() {
            sibling.paint(true);
            if !sibling.child(side).is_red() {
                (short, parent) = (parent, parent.parent());
                continue;
            }
            sibling.rotate(1 - side, header);
        }
        let sibling = parent.child(1 - side);
        sibling.paint(parent.is_red());
        [parent, sibling.child(1 - side)].into_iter().for_each(|it| it.paint(false));
        return parent.rotate(side, header);
    }
    if short != NONE {
        short.paint(false);
    }
}

routines! {
    fn _ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base(node: Node) -> Node { node.step(RIGHT) }
    fn _ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base(node: Node) -> Node { node.step(RIGHT) }
    fn _ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base(node: Node) -> Node { node.step(LEFT) }
    fn _ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base(node: Node) -> Node { node.step(LEFT) }
    fn _ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_(is_left: bool, node: Node, parent: Node, header: Node) {
        insert(usize::from(!is_left), node, parent, header)
    }
    fn _ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_(node: Node, header: Node) -> Node {
        remove(node, header);
        node
    }
}
