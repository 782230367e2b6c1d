//! `std::list`: a ring of nodes, one of which is the list's own.

use crate::runtime::c::routines;

#[repr(C)]
pub(in crate::runtime) struct Node {
    next: *mut Node,
    previous: *mut Node,
}

unsafe fn link(first: *mut Node, second: *mut Node) {
    // SAFETY: the caller passes nodes.
    unsafe { ((*first).next, (*second).previous) = (second, first) }
}

routines! {
    /// Puts `node` before `place`.
    fn _ZNSt8__detail15_List_node_base7_M_hookEPS0_(node: *mut Node, place: *mut Node) {
        link((*place).previous, node);
        link(node, place)
    }
    fn _ZNSt8__detail15_List_node_base9_M_unhookEv(node: *mut Node) { link((*node).previous, (*node).next) }
    /// Moves the nodes from `first` up to `end` before `place`.
    fn _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_(place: *mut Node, first: *mut Node, end: *mut Node) {
        if place != end {
            let last = (*end).previous;
            link((*first).previous, end);
            link((*place).previous, first);
            link(last, place)
        }
    }
    fn _ZNSt8__detail15_List_node_base10_M_reverseEv(list: *mut Node) {
        let mut node = list;
        while {
            let Node { next, previous } = node.read();
            node.write(Node { next: previous, previous: next });
            node = next;
            node != list
        } {}
    }
    fn _ZNSt8__detail15_List_node_base4swapERS0_S1_(a: *mut Node, b: *mut Node) {
        for (old, Node { next, previous }, new) in [(a, a.read(), b), (b, b.read(), a)] {
            link(new, if next == old { new } else { next });
            link(if next == old { new } else { previous }, new);
        }
    }
}
