//! Parses a name with its type, as declarations and quantifiers have it.

use std::sync::Arc;

use btor2::ParseError;

use super::fault;
use super::syntax::Declaration;
use super::tokens::Tokens;
use crate::expression::Type;

/// It bounds every recursion over types and values.
const MAX_TYPE_NESTING: usize = 16;

pub fn declaration<'t>(tokens: &mut Tokens<'t>) -> Result<Declaration<'t>, ParseError> {
    let name = tokens.name()?;
    tokens.expect(":")?;
    Ok(Declaration { name, ty: ty(tokens, 0)? })
}

fn ty(tokens: &mut Tokens, depth: usize) -> Result<Type, ParseError> {
    let token = tokens.advance()?;
    Ok(match token.text {
        "bool" => Type::Bool,
        "int" => Type::Int,
        "rat" => Type::Rat,
        "[" if depth == MAX_TYPE_NESTING => {
            return Err(fault(token.line, format!("arrays nest more than {depth} deep")));
        }
        "[" => {
            let index = ty(tokens, depth + 1)?;
            ["]", "->"].into_iter().try_for_each(|text| tokens.expect(text))?;
            Type::Array(Arc::new([index, ty(tokens, depth + 1)?]))
        }
        _ => return Err(token.unexpected("`bool`, `int`, `rat` or a type such as `[int] -> int`")),
    })
}
