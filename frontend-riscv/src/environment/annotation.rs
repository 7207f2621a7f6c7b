//! What instrumented code tells the machine, each in one [`binary::isa::Instruction::Annotation`].
//!
//! The operands are called `a` and `b` here. Unless it says otherwise, the result is `a`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Annotation {
    /// The lifetime of the `b` bytes at `a` starts. The result points to them.
    Declare,
    /// The same, where they are not set. The result may be another address.
    DeclareUnset,
    /// The variable that `a` has pointed to lives again, unless it still does.
    Renew,
    /// The lifetime of the variable at `a` ends.
    End,
    /// A scope for arrays of variable length starts, or ends. `a` is a word that stands for it.
    OpenScope,
    CloseScope,
    /// The result points to `b` new bytes in the scope `a`.
    ExtendScope,
    /// `a` decays from an array of `b` bytes in a struct.
    Member,
    /// `a` is used as a struct of `b` bytes, which may hold the array that it has decayed from.
    Enclose,
    /// The same for a struct that starts with an array of `b` bytes.
    EncloseFirst,
    /// The same for a union of `b` bytes.
    EncloseUnion,
    /// The source subtracts the pointer `b` from `a`.
    Difference,
    /// The source's access through `a` is `volatile`.
    Volatile,
    /// A function returns, and has given no value if `a` is not zero.
    Return,
    /// A call has returned. Its value is used if `a` is not zero.
    Returned,
    /// The behaviour is undefined if `a` is zero.
    Require,
    /// The result stands for an argument that a call does not have.
    Junk,
}
