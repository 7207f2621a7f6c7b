//! Fits threads under a cap on address space, past which an allocation aborts the process.
//!
//! A thread reserves a stack, and glibc reserves a heap of 64 MB for it. That is free without a
//! cap, but a dozen engines would fill a cap of 1.5 GB before they have used any memory.

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

/// SAT libraries and decision diagrams recurse.
const MAX_STACK_BYTES: u64 = 64 << 20;
const MIN_STACK_BYTES: u64 = 4 << 20;
/// One stack may take this part of a cap.
const STACKS_PER_CAP: u64 = 128;

/// The bytes of `ulimit -v`.
pub fn cap() -> Option<u64> {
    limit_on(Resource::RLIMIT_AS)
}

/// The bytes of `ulimit -v` or `-d`.
pub fn lowest_cap() -> Option<u64> {
    cap().into_iter().chain(limit_on(Resource::RLIMIT_DATA)).min()
}

fn limit_on(resource: Resource) -> Option<u64> {
    Some(getrlimit(resource).ok()?.0).filter(|&bytes| bytes != RLIM_INFINITY)
}

/// The stack for a task's thread.
pub fn stack_bytes() -> usize {
    let share = lowest_cap().map_or(MAX_STACK_BYTES, |cap| cap / STACKS_PER_CAP);
    share.clamp(MIN_STACK_BYTES, MAX_STACK_BYTES) as usize
}

/// Under `ulimit -v`, has new threads share heaps once those have reserved an eighth of the cap.
pub fn limit_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(cap) = cap() {
        const CAP_BYTES_PER_HEAP: u64 = 512 << 20;
        let heaps = (cap / CAP_BYTES_PER_HEAP).clamp(1, 1024) as i32;
        #[expect(unsafe_code, reason = "no crate wraps `mallopt`")]
        // SAFETY: it takes two numbers, and sets one parameter under the allocator's lock.
        unsafe {
            nix::libc::mallopt(nix::libc::M_ARENA_MAX, heaps)
        };
    }
}
