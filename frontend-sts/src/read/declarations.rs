//! Parses the specification and its blocks.

use btor2::ParseError;

use super::expressions::expression;
use super::fault;
use super::syntax::{Block, Body, NamedSystem, Property, Specification};
use super::tokens::Tokens;
use super::types::declaration;
use crate::system::Clause;

pub fn specification<'t>(tokens: &mut Tokens<'t>) -> Result<Specification<'t>, ParseError> {
    let mut whole = Specification::default();
    tokens.expect("specification")?;
    tokens.name()?;
    whole.globals.constants = tokens.list(|tokens| Ok((declaration(tokens)?, None)))?;
    tokens.expect("{")?;
    while !tokens.accept("}")? {
        if tokens.accept("system")? {
            let (name, parameters) = (tokens.name()?, tokens.list(declaration)?);
            tokens.expect(":=")?;
            whole.systems.push(NamedSystem { name, parameters, body: body(tokens)? });
        } else if tokens.accept("property")? {
            whole.properties.push(property(tokens)?);
        } else if !constant_or_variable(tokens, &mut whole.globals)? {
            return Err(tokens.peek().unexpected("`const`, `var`, `system`, `property` or `}`"));
        }
    }
    match tokens.peek().text {
        "" => Ok(whole),
        _ => Err(tokens.peek().unexpected("the end of the file")),
    }
}

fn property<'t>(tokens: &mut Tokens<'t>) -> Result<Property<'t>, ParseError> {
    let name = tokens.name()?;
    tokens.expect(":")?;
    let body = body(tokens)?;
    ["models", "G", "("].into_iter().try_for_each(|text| tokens.expect(text))?;
    let condition = expression(tokens)?;
    tokens.expect(")").map(|()| Property { name, body, condition })
}

fn body<'t>(tokens: &mut Tokens<'t>) -> Result<Body<'t>, ParseError> {
    if !tokens.accept("{")? {
        return Ok(Body::Reference(tokens.name()?, tokens.list(expression)?));
    }
    let mut block = Block::default();
    while !tokens.accept("}")? {
        let mut kinds = [Clause::Initial, Clause::Invariant, Clause::Transition].into_iter();
        if let Some(clause) = kinds.find(|clause| clause.name() == tokens.peek().text) {
            tokens.advance()?;
            block.clauses.push((clause, expression(tokens)?));
        } else if !constant_or_variable(tokens, &mut block)? {
            let wanted = "`const`, `var`, `invariant`, `initial`, `transition` or `}`";
            return Err(tokens.peek().unexpected(wanted));
        }
    }
    Ok(Body::Block(block))
}

/// Whether one comes next.
fn constant_or_variable<'t>(
    tokens: &mut Tokens<'t>,
    block: &mut Block<'t>,
) -> Result<bool, ParseError> {
    if tokens.accept("const")? {
        let declaration = declaration(tokens)?;
        let value = tokens.accept(":=")?.then(|| expression(tokens)).transpose()?;
        block.constants.push((declaration, value));
    } else if tokens.accept("var")? {
        block.variables.push(declaration(tokens)?);
        if tokens.peek().text == ":=" {
            return Err(fault(tokens.peek().line, "a variable gets its first value by `initial`"));
        }
    } else {
        return Ok(false);
    }
    Ok(true)
}
