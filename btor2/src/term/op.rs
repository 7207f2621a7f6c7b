//! The operators of BTOR2, with their names and arities.

use crate::{ArraySort, ConstId};

macro_rules! operators {
    ($($arity:literal => [$($variant:ident $name:literal,)*])*) => {
        /// What a term computes from its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            /// A bit-vector constant; see [`Terms::constant`](crate::Terms::constant).
            Const(ConstId),
            /// An input or a state, told from the others by this number.
            Var(u32),
            /// Some bits of the operand.
            Slice {
                /// The most significant bit kept.
                high: u32,
                /// The least significant bit kept.
                low: u32,
            },
            /// The operand below this many zeros.
            Uext(u32),
            /// The operand below this many copies of its sign.
            Sext(u32),
            /// The array with the operand in every cell. BTOR2 can say it only in an `init`.
            Fill(ArraySort),
            $($(#[doc = concat!("BTOR2's `", $name, "`.")] $variant,)*)*
        }

        impl Op {
            /// Every operator that takes nothing but its operands.
            pub const PLAIN: &[Self] = &[$($(Self::$variant,)*)*];

            /// The plain operator with this BTOR2 keyword.
            pub fn from_name(name: &[u8]) -> Option<Self> {
                match std::str::from_utf8(name).ok()? {
                    $($($name => Some(Self::$variant),)*)*
                    _ => None,
                }
            }

            /// The BTOR2 keyword.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Const(_) => "constd",
                    Self::Var(_) => "variable",
                    Self::Slice { .. } => "slice",
                    Self::Uext(_) => "uext",
                    Self::Sext(_) => "sext",
                    Self::Fill(_) => "fill",
                    $($(Self::$variant => $name,)*)*
                }
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                match self {
                    Self::Const(_) | Self::Var(_) => 0,
                    Self::Slice { .. } | Self::Uext(_) | Self::Sext(_) | Self::Fill(_) => 1,
                    $($(Self::$variant)|* => $arity,)*
                }
            }
        }
    };
}

operators! {
    1 => [
        Not "not", Inc "inc", Dec "dec", Neg "neg", RedAnd "redand", RedOr "redor", RedXor "redxor",
    ]
    2 => [
        Iff "iff", Implies "implies", Eq "eq", Neq "neq", Sgt "sgt", Sgte "sgte", Slt "slt",
        Slte "slte", Ugt "ugt", Ugte "ugte", Ult "ult", Ulte "ulte", And "and", Nand "nand",
        Nor "nor", Or "or", Xnor "xnor", Xor "xor", Rol "rol", Ror "ror", Sll "sll", Sra "sra",
        Srl "srl", Add "add", Sub "sub", Mul "mul", Sdiv "sdiv", Udiv "udiv", Smod "smod",
        Srem "srem", Urem "urem", Saddo "saddo", Uaddo "uaddo", Ssubo "ssubo", Usubo "usubo",
        Smulo "smulo", Umulo "umulo", Sdivo "sdivo", Concat "concat", Read "read",
    ]
    3 => [Ite "ite", Write "write",]
}
