//! Control-flow graphs and calls, as far as the instructions show them.
//!
//! A function's graph is put in a weak topological order (Bourdoncle, "Efficient Chaotic Iteration
//! Strategies with Widenings", 1993), which needs no reducible graph, as optimised code may have
//! none. Every edge leads forward in that order, or back to the head of a loop that it lies in. The
//! code that a function jumps to counts as its own, so a tail call needs no care.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::elf::{Image, Symbol, SymbolKind};
use crate::isa::{self, Instruction, Register};
use crate::ranges::RangeSet;

type Graph = DiGraphMap<u64, (), FxBuildHasher>;

pub struct Cfg {
    pub entry: u64,
    graph: Graph,
    nodes: FxHashMap<u64, Node>,
}

pub struct Node {
    /// The place in the order.
    pub rank: u64,
    /// The rank of the head of each loop that holds it, the outermost first.
    pub loops: Rc<[u64]>,
    /// Whether paths can meet here.
    pub is_join: bool,
}

/// The graphs of one program, built as they are called.
#[derive(Default)]
pub struct Cfgs {
    built: FxHashMap<u64, Rc<Cfg>>,
    /// The edges that only execution has shown.
    found_edges: BTreeMap<u64, BTreeSet<u64>>,
}

impl Cfgs {
    pub fn get(&mut self, image: &Image, entry: u64) -> Rc<Cfg> {
        let build = || Rc::new(Cfg::new(entry, graph(image, entry, &self.found_edges)));
        Rc::clone(self.built.entry(entry).or_insert_with(build))
    }

    /// Graphs that were handed out before stay as they are.
    pub fn add_edge(&mut self, from: u64, to: u64) {
        self.found_edges.entry(from).or_default().insert(to);
        self.built.retain(|_, cfg| !cfg.nodes.contains_key(&from));
    }
}

/// Where the instruction at `address` leads within its function, as far as it says so itself.
pub fn successors(image: &Image, address: u64) -> Vec<u64> {
    let Some(decoded) = image.instruction(address) else { return Vec::new() };
    let next = image.beside(address, decoded.length as i64);
    match decoded.instruction {
        // A function that ends in a call does not expect it to return.
        call if call.is_call() && image.symbols.starts_function(next) => vec![],
        call if call.is_call() => vec![next],
        Instruction::Jal { offset, .. } => vec![image.beside(address, offset)],
        Instruction::Branch { offset, .. } => vec![next, image.beside(address, offset)],
        // Only a whole program, which has patches, gets past a system call.
        Instruction::Ecall if image.patches.is_empty() => vec![],
        Instruction::Ebreak => vec![],
        jump if jump.is_indirect() => vec![],
        _ => vec![next],
    }
}

/// Nodes are added in the order in which they are found, so each comes after a way to it.
fn graph(image: &Image, entry: u64, found_edges: &BTreeMap<u64, BTreeSet<u64>>) -> Graph {
    let (mut graph, mut pending) = (Graph::default(), vec![entry]);
    graph.add_node(entry);
    while let Some(from) = pending.pop() {
        let is_last = image
            .instruction_at(from)
            .is_some_and(|it| matches!(it, Instruction::Jal { .. }) && it.is_call())
            && direct_target(image, from).is_some_and(|callee| is_endless(image, callee));
        for to in successors(image, from)
            .into_iter()
            .filter(|_| !is_last)
            .chain(found_edges.get(&from).into_iter().flatten().copied())
        {
            pending.extend(Some(to).filter(|&to| !graph.contains_node(to)));
            graph.add_edge(from, to, ());
        }
    }
    graph
}

/// Whether the function at `entry` is a loop with no way out. Other code may follow a call of it,
/// and would seem to make a loop around that call.
fn is_endless(image: &Image, entry: u64) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![entry]);
    while let Some(address) = pending.pop() {
        if image.instruction_at(address).is_none_or(Instruction::is_indirect) {
            return false;
        } else if seen.insert(address) {
            pending.extend(successors(image, address));
        }
    }
    true
}

impl Cfg {
    fn new(entry: u64, graph: Graph) -> Self {
        let found: FxHashMap<u64, usize> = graph.nodes().zip(0..).collect();
        let mut nodes = FxHashMap::default();
        let outermost: Rc<[u64]> = Rc::new([]);
        // Components come last first, which is how a stack wants them.
        let mut pending: Vec<_> =
            kosaraju_scc(&graph).into_iter().map(|part| (part, outermost.clone())).collect();
        while let Some((component, mut loops)) = pending.pop() {
            let Some(&head) = component.iter().min_by_key(|&address| found[address]) else {
                continue;
            };
            let rank = nodes.len() as u64;
            let is_loop = component.len() > 1 || graph.contains_edge(head, head);
            if is_loop {
                loops = loops.iter().copied().chain([rank]).collect();
                let body = subgraph(
                    &graph,
                    component.into_iter().filter(|&address| address != head).collect(),
                );
                pending.extend(kosaraju_scc(&body).into_iter().map(|part| (part, loops.clone())));
            }
            let is_join =
                is_loop || graph.neighbors_directed(head, petgraph::Incoming).nth(1).is_some();
            nodes.insert(head, Node { rank, loops, is_join });
        }
        Self { entry, graph, nodes }
    }

    pub fn node(&self, address: u64) -> &Node {
        &self.nodes[&address]
    }

    pub fn has_edge(&self, from: u64, to: u64) -> bool {
        self.graph.contains_edge(from, to)
    }
}

impl Node {
    pub fn is_loop_head(&self) -> bool {
        self.loops.last() == Some(&self.rank)
    }
}

fn subgraph(graph: &Graph, nodes: Vec<u64>) -> Graph {
    let (kept, mut part): (FxHashSet<u64>, _) = (nodes.iter().copied().collect(), Graph::default());
    for from in nodes {
        part.add_node(from);
        part.extend(graph.neighbors(from).filter(|to| kept.contains(to)).map(|to| (from, to)));
    }
    part
}

/// Whether jumps and calls can lead from `entry` to `targets`, whatever their conditions.
pub fn may_lead_to(image: &Image, entry: u64, targets: &RangeSet) -> bool {
    let is_indirect = |address| match image.instruction_at(address) {
        Some(other) if other.is_return() => false,
        Some(Instruction::Mret) => true,
        Some(Instruction::Jalr { .. }) => {
            let before = image.beside(address, -4);
            !matches!(image.instruction_at(before), Some(Instruction::Auipc { .. }))
                || direct_target(image, before).is_none()
        }
        _ => false,
    };
    let code = reachable_code(image, vec![entry]);
    code.into_iter().any(|address| targets.contains(address) || is_indirect(address))
}

/// The instructions that run only before `main`, if they may set variables: by a store or a call.
pub fn start_up_code(image: &Image) -> Option<BTreeSet<u64>> {
    let main = image.address_of("main");
    let [all, later] =
        [Some(image.entry), main].map(|it| reachable_code(image, Vec::from_iter(it)));
    let prepares = |&pc: &u64| match image.instruction_at(pc) {
        Some(Instruction::Store { base, .. }) => base != Register::SP,
        Some(other) if other.is_call() => {
            callee_at(image, pc).is_some_and(|it| Some(it.address) != main)
        }
        _ => false,
    };
    Some(&all - &later).filter(|earlier| earlier.iter().any(prepares))
}

/// The instructions that `pending` leads to without an indirect jump.
pub fn reachable_code(image: &Image, mut pending: Vec<u64>) -> BTreeSet<u64> {
    let mut found = BTreeSet::new();
    while let Some(address) = pending.pop() {
        if found.insert(address) {
            pending.extend(
                successors(image, address).into_iter().chain(direct_target(image, address)),
            );
        }
    }
    found
}

pub fn symbol_at(image: &Image, address: u64) -> Option<&Symbol> {
    let is_callable =
        |symbol: &&Symbol| matches!(symbol.kind, SymbolKind::Function | SymbolKind::Import);
    image.symbols.starting_at(address).find(is_callable)
}

/// The addresses of the instructions that follow each other from `start` on.
pub fn instruction_starts(image: &Image, start: u64) -> impl Iterator<Item = u64> {
    let next = |&address: &u64| Some(address + isa::length(image.instruction_bits(address)?));
    std::iter::successors(Some(start), next).filter(|&at| image.instruction_bits(at).is_some())
}

/// The instructions of a function, with their addresses.
pub fn instructions(image: &Image, symbol: &Symbol) -> impl Iterator<Item = (u64, Instruction)> {
    let starts =
        instruction_starts(image, symbol.address).take_while(|at| symbol.range().contains(at));
    starts.filter_map(|address| Some((address, image.instruction_at(address)?)))
}

/// Where the `jal` at `address` leads, or the `auipc` there with its `jalr`.
pub fn direct_target(image: &Image, address: u64) -> Option<u64> {
    let offset =
        match (image.instruction_at(address)?, image.instruction_at(image.beside(address, 4))) {
            (Instruction::Jal { offset, .. }, _) => offset,
            (
                Instruction::Auipc { rd, offset: upper },
                Some(Instruction::Jalr { base, offset, .. }),
            ) if rd == base => upper + offset,
            _ => return None,
        };
    Some(image.beside(address, offset))
}

/// The function that the instruction at `address` calls or jumps to, or starts to.
pub fn callee_at(image: &Image, address: u64) -> Option<&Symbol> {
    symbol_at(image, direct_target(image, address)?)
}

pub fn calls<'a>(image: &'a Image, symbol: &Symbol) -> impl Iterator<Item = &'a Symbol> {
    instructions(image, symbol).filter_map(|(address, _)| callee_at(image, address))
}

/// All that the function at `entry` may come to call by name.
pub fn called_from(image: &Image, entry: u64) -> BTreeMap<&str, &Symbol> {
    let (mut found, mut pending) = (BTreeMap::new(), Vec::from_iter(symbol_at(image, entry)));
    while let Some(caller) = pending.pop() {
        for callee in calls(image, caller) {
            pending.extend(found.insert(&callee.name[..], callee).is_none().then_some(callee));
        }
    }
    found
}
