//! The check `memory-leak`: at the end, a live block that no pointer leads to is lost. The roots are
//! those of LeakSanitizer: the variables, the live stack and the registers.

use binary::abi::is_preserved;
use binary::isa::Register;
use btor2::word::Word;

use super::heap::{self, Field};
use crate::environment::{Check, Counter, Family, Fault};
use crate::machine::{Cpu, Kind, Object, Unmodelled};

const MAX_BLOCKS: u64 = 1024;

pub fn check(cpu: &mut Cpu) {
    let (words, process) = (cpu.words, cpu.process());
    if !process.scenario.checks.contains(&Check::MemoryLeak) {
        return;
    }
    let count = cpu.counter(Counter::Blocks);
    cpu.doubt_if(words.less(cpu.word(MAX_BLOCKS), count), Unmodelled::LeakSearch);
    let most = cpu.machine.bounds(count).unsigned().1.min(MAX_BLOCKS);
    let locks: Vec<Word> = (0..most).map(|number| heap::lock(cpu, cpu.word(number))).collect();
    let live: Vec<Word> = locks.iter().map(|&lock| heap::is_live(cpu, lock)).collect();
    let Some(edges) = edges(cpu) else {
        return cpu.doubt_if(words.any(live), Unmodelled::LeakSearch);
    };
    let is_callers =
        |&lock: &Word| words.is(heap::field(cpu, lock, Field::Family), Family::Caller as u64);
    let mut reached: Vec<Word> = locks.iter().map(is_callers).collect();
    for _ in 0..most {
        let before = reached.clone();
        for &(holder, object) in &edges {
            let is_held = holder.map_or(Word::TRUE, |it| match reached.get(it) {
                Some(&is_reached) => words.and(is_reached, live[it]),
                None => Word::FALSE,
            });
            let leads = words.and(is_held, object.is(words, Kind::HEAP));
            for (reached, &lock) in reached.iter_mut().zip(&locks).filter(|_| leads != Word::FALSE)
            {
                *reached = words.or(*reached, words.and(leads, words.equal(object.lock, lock)));
            }
        }
        if reached == before {
            break;
        }
    }
    for ((lock, is_live), is_reached) in locks.into_iter().zip(live).zip(reached) {
        let [size, caller] = [Field::Size, Field::Caller].map(|it| heap::field(cpu, lock, it));
        let fault = Fault::new(Check::MemoryLeak, "no pointer is left to")
            .with(caller)
            .of(size.like(0), size);
        cpu.fail_if(words.unless(is_live, is_reached), fault);
    }
}

/// Each pointer, with the number of the block that holds it unless it is a root.
fn edges(cpu: &Cpu) -> Option<Vec<(Option<usize>, Object)>> {
    let (process, stack) = (cpu.process(), &cpu.query.layout.stack);
    let (map, sp) = (&process.map, cpu.machine.register(Register::SP).word.known()?);
    let holder = |address: u64| match address {
        _ if map.heap.contains(&address) => {
            Some(Some(((address - map.heap.start) / map.slot_size % map.blocks) as usize))
        }
        _ if map.large_locals.contains(&address) => {
            let offset = (address - map.large_locals.start) % process.ring_stride;
            (stack.start + offset >= sp).then_some(None)
        }
        _ => (!(stack.start..sp).contains(&address)).then_some(None),
    };
    let in_memory =
        cpu.machine.pointers()?.into_iter().filter_map(|(at, it)| Some((holder(at)?, it)));
    // The result of a function is its caller's to free.
    let is_root = |&register: &Register| {
        is_preserved(&cpu.side.program.image, register)
            || !process.runtime.is_whole && [Register::A0, Register::A1].contains(&register)
    };
    let in_registers = Register::all().into_iter().filter(is_root);
    let all = in_memory.chain(in_registers.map(|it| (None, cpu.machine.register(it).shadow)));
    Some(all.filter_map(|(holder, shadow)| Some((holder, shadow.object(cpu.words)?))).collect())
}
