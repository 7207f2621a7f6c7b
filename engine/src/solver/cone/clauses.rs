//! The clause store and the watch lists, each in one flat table.
//!
//! A clause is watched on its first two literals. Its watch is looked at when that literal becomes
//! false, and may be skipped while its blocker, another literal of the clause, is satisfied.

use std::num::NonZeroU32;

use crate::solver::aig::Lit;

/// The fewest learnt clauses that are worth thinning out.
const MIN_LEARNT_LIMIT: usize = 1000;
/// The numbers of a clause's header, by how far they come before its literals.
const LENGTH: usize = 1;
const KIND: usize = 2;
const LAST_USE: usize = 3;
const HEADER: usize = 3;

/// Where a clause starts in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClauseRef(NonZeroU32);

impl ClauseRef {
    fn at(start: usize) -> Self {
        Self(NonZeroU32::new(start as u32).expect("a header comes first"))
    }

    #[inline]
    pub fn start(self) -> usize {
        self.0.get() as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Definition,
    Irredundant,
    Learnt,
    /// Holds in the current query only.
    Temporary,
    Deleted,
}

impl Kind {
    const ALL: [Self; 5] =
        [Self::Definition, Self::Irredundant, Self::Learnt, Self::Temporary, Self::Deleted];
}

#[derive(Clone, Copy)]
pub struct Watch {
    pub blocker: Lit,
    pub clause: ClauseRef,
}

/// The part of the pool that one literal's watches take.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    limit: u32,
}

#[derive(Clone)]
pub struct Watches {
    pub spans: Vec<Span>,
    pub pool: Vec<Watch>,
}

impl Watches {
    #[inline]
    pub fn push(&mut self, lit: Lit, watch: Watch) {
        let span = &mut self.spans[lit.index()];
        if span.end == span.limit {
            Self::relocate(&mut self.pool, span, watch);
        }
        self.pool[span.end as usize] = watch;
        span.end += 1;
    }

    #[cold]
    fn relocate(pool: &mut Vec<Watch>, span: &mut Span, filler: Watch) {
        let (start, length) = (pool.len() as u32, span.end - span.start);
        pool.extend_from_within(span.start as usize..span.end as usize);
        *span = Span { start, end: start + length, limit: start + 2 * length + 2 };
        pool.resize(span.limit as usize, filler);
    }

    fn remove(&mut self, lit: Lit, clause: ClauseRef) {
        let span = &mut self.spans[lit.index()];
        let list = &mut self.pool[span.start as usize..span.end as usize];
        let position = list.iter().rposition(|watch| watch.clause == clause);
        list[position.expect("a clause is watched on its first two literals")] =
            list[list.len() - 1];
        span.end -= 1;
    }
}

#[derive(Clone)]
pub struct Clauses {
    /// Headers and literals. The numbers of a header are stored as literal indices.
    pub store: Vec<Lit>,
    pub watches: Watches,
    temporary: Vec<ClauseRef>,
    learnt_count: usize,
    learnt_limit: usize,
    deleted_words: usize,
    /// Counts learnt clauses, as the time for telling which were used lately.
    clock: usize,
}

impl Clauses {
    pub fn new(size: usize) -> Self {
        Self {
            store: Vec::new(),
            watches: Watches { spans: vec![Span::default(); 2 * size], pool: Vec::new() },
            temporary: Vec::new(),
            learnt_count: 0,
            learnt_limit: MIN_LEARNT_LIMIT.max(size / 4),
            deleted_words: 0,
            clock: 0,
        }
    }

    /// Makes room for one more variable.
    pub fn grow(&mut self) {
        self.watches.spans.extend([Span::default(); 2]);
    }

    #[inline]
    pub fn literals(&self, clause: ClauseRef) -> &[Lit] {
        &self.store[clause.start()..][..Self::length(&self.store, clause)]
    }

    #[inline]
    pub fn length(store: &[Lit], clause: ClauseRef) -> usize {
        store[clause.start() - LENGTH].index()
    }

    pub fn kind(&self, clause: ClauseRef) -> Kind {
        Kind::ALL[self.store[clause.start() - KIND].index()]
    }

    /// Notes that `clause` took part in a conflict.
    pub fn touch(&mut self, clause: ClauseRef) {
        self.store[clause.start() - LAST_USE] = Lit::from_index(self.clock);
    }

    /// Stores and watches a clause of two literals or more.
    pub fn add(&mut self, kind: Kind, literals: &[Lit]) -> ClauseRef {
        let clause = self.store(kind, literals.iter().copied());
        self.clock += usize::from(kind == Kind::Learnt);
        self.watch(clause);
        clause
    }

    /// Stores a clause that [`Clauses::watch_all`] will watch.
    pub fn store(&mut self, kind: Kind, literals: impl Iterator<Item = Lit>) -> ClauseRef {
        self.store.extend([self.clock, kind as usize, 0].map(Lit::from_index));
        let clause = ClauseRef::at(self.store.len());
        self.store.extend(literals);
        self.store[clause.start() - LENGTH] = Lit::from_index(self.store.len() - clause.start());
        self.learnt_count += usize::from(kind == Kind::Learnt);
        if kind == Kind::Temporary {
            self.temporary.push(clause);
        }
        clause
    }

    /// Lays the watch lists out afresh, in the order of their literals.
    pub fn watch_all(&mut self) {
        let all: Vec<ClauseRef> = self.all().collect();
        let mut room = vec![1; self.watches.spans.len()];
        for lit in all.iter().flat_map(|&clause| &self.literals(clause)[..2]) {
            room[lit.index()] += 1;
        }
        let mut start = 0;
        for (span, room) in self.watches.spans.iter_mut().zip(room) {
            *span = Span { start, end: start, limit: start + room };
            start += room;
        }
        let filler = Watch { blocker: Lit::TRUE, clause: ClauseRef::at(HEADER) };
        self.watches.pool.clear();
        self.watches.pool.resize(start as usize, filler);
        all.into_iter().for_each(|clause| self.watch(clause));
    }

    pub fn drop_temporary(&mut self) {
        while let Some(clause) = self.temporary.pop() {
            let (start, length) = (clause.start(), Self::length(&self.store, clause));
            self.watches.remove(self.store[start], clause);
            self.watches.remove(self.store[start + 1], clause);
            if start + length == self.store.len() {
                self.store.truncate(start - HEADER);
            } else {
                self.store[start - KIND] = Lit::from_index(Kind::Deleted as usize);
                self.deleted_words += HEADER + length;
            }
        }
    }

    pub fn needs_collecting(&self) -> bool {
        self.learnt_count + self.temporary.len() > self.learnt_limit
            || self.deleted_words > self.store.len() / 2 + MIN_LEARNT_LIMIT
    }

    /// At level 0: drops what the facts settle, the clauses of one kind, and the staler half of
    /// the learnt ones.
    pub fn collect(&mut self, is_fact: impl Fn(Lit) -> bool, unwanted: Option<Kind>) {
        // The query's own clause comes first, and is the only temporary one that is not learnt.
        let asked = self.temporary.first().copied();
        let is_learnt = |clause| {
            matches!(self.kind(clause), Kind::Learnt | Kind::Temporary) && Some(clause) != asked
        };
        let last_use = |clause: ClauseRef| self.store[clause.start() - LAST_USE];
        let mut uses: Vec<Lit> =
            self.all().filter(|&clause| is_learnt(clause)).map(last_use).collect();
        uses.sort_unstable();
        let is_crowded = uses.len() > self.learnt_limit / 2;
        let stale = if is_crowded { uses[uses.len() / 2] } else { Lit::from_index(0) };

        let mut kept = Self { learnt_limit: self.learnt_limit, clock: self.clock, ..Self::new(0) };
        for clause in self.all() {
            let (kind, literals) = (self.kind(clause), self.literals(clause));
            let is_dropped = kind == Kind::Deleted
                || Some(kind) == unwanted
                || is_learnt(clause) && literals.len() > 2 && last_use(clause) < stale
                || literals.iter().any(|&lit| is_fact(lit));
            if !is_dropped {
                let open = literals.iter().copied().filter(|&lit| !is_fact(!lit));
                let copy = kept.store(kind, open);
                kept.store[copy.start() - LAST_USE] = last_use(clause);
            }
        }
        kept.learnt_limit =
            kept.learnt_limit.max((kept.learnt_count + kept.temporary.len()) * 3 / 2);
        std::mem::swap(&mut kept.watches, &mut self.watches);
        *self = kept;
        self.watch_all();
    }

    /// Lets a hard query keep more of what it learns.
    pub fn raise_learnt_limit(&mut self) {
        self.learnt_limit += MIN_LEARNT_LIMIT / 4;
    }

    fn all(&self) -> impl Iterator<Item = ClauseRef> {
        let after = |end: usize| (end < self.store.len()).then(|| ClauseRef::at(end + HEADER));
        std::iter::successors(after(0), move |&clause| {
            after(clause.start() + Self::length(&self.store, clause))
        })
    }

    fn watch(&mut self, clause: ClauseRef) {
        let (first, second) = (self.store[clause.start()], self.store[clause.start() + 1]);
        self.watches.push(first, Watch { blocker: second, clause });
        self.watches.push(second, Watch { blocker: first, clause });
    }
}
