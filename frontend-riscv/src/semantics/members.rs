//! The annotations that narrow a pointer to an array in its object, and widen it again.

use btor2::word::Word;

use crate::environment::{Annotation, Owner};
use crate::machine::{Cpu, Kind, Object, Value};
use crate::memory::unset;

impl Cpu<'_> {
    /// `pointer` with the bounds that an `annotation` with this `operand` leaves it.
    pub(super) fn rebound(&self, annotation: Annotation, pointer: Value, operand: Word) -> Value {
        let words = self.words;
        let Some(object) = pointer.shadow.object(words) else { return pointer };
        let changed = match annotation {
            Annotation::Member => self.narrowed(object, pointer.word, operand),
            Annotation::Owner => object.with_owner(words, operand),
            Annotation::Protect => object.also(words, Kind::CONSTANT),
            _ if (object.member, object.member_size) == (object.start, object.size) => object,
            _ => {
                let whole = Object { member: object.start, member_size: object.size, ..object };
                let leaves = self.leaves_member(annotation, object, pointer.word, operand);
                Object::ite(
                    words,
                    self.settled(leaves),
                    whole.with_owner(words, self.word(0)),
                    object,
                )
            }
        };
        let changed =
            Object::ite(words, self.settled(object.is(words, Kind::REAL)), changed, object);
        unset::marked(self, pointer.pointing_to(words, changed), unset::mask(self, pointer))
    }

    /// What `object` allows of the `size` bytes at `start`.
    fn narrowed(&self, object: Object, start: Word, size: Word) -> Object {
        let (words, room) = (self.words, object.member_size);
        let offset = words.subtract(start, object.member);
        let is_inside = self.settled(words.less(offset, room));
        let left = words.subtract(room, offset);
        let is_cut = self.settled(words.less(left, size));
        let member_size = words.ite(is_inside, words.ite(is_cut, left, size), size.like(0));
        Object { member: start, member_size, ..object.with_owner(words, self.word(0)) }
    }

    /// Whether `address` is that of a record around the array, as `container_of` gives.
    fn leaves_member(&self, annotation: Annotation, it: Object, address: Word, b: Word) -> Word {
        let (words, owner) = (self.words, it.owner(self.words));
        let is_first = words.equal(it.member, address);
        match annotation {
            Annotation::Enclose => {
                let offset = words.subtract(it.member, address);
                let is_inside = words.less(words.offset(offset, u64::MAX), b);
                let overhangs = words.less(words.subtract(b, offset), it.member_size);
                let is_flexible =
                    words.equal(words.add(it.member, it.member_size), words.add(it.start, it.size));
                words.unless(is_inside, words.unless(overhangs, is_flexible))
            }
            Annotation::EncloseFirst => {
                let size = |word, at| words.slice(word, at, Owner::SIZE_BITS);
                let is_owner = words
                    .or(words.is(owner, 0), words.equal(owner, words.slice(b, 0, Owner::BITS)));
                words.all([
                    is_first,
                    is_owner,
                    words.equal(size(it.member_size, 0), size(b, Owner::BITS)),
                ])
            }
            Annotation::EncloseUnion => words.unless(is_first, words.less(b, it.member_size)),
            _ => {
                let offset = words.slice(words.subtract(it.member, address), 0, Owner::BITS);
                let is_owner =
                    words.equal(owner, words.or(offset, offset.like(Owner::at(0).0.into())));
                let is_whole =
                    words.and(words.or(is_owner, words.equal(address, it.start)), words.is(b, 0));
                let has_header = words.is(owner, Owner::FLEXIBLE_BYTES.0.into());
                words.and(words.less(address, it.member), words.or(is_whole, has_header))
            }
        }
    }
}
