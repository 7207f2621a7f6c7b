//! Parses expressions by precedence climbing. A chain of operators, or of `else if`, is no nesting.

use btor2::ParseError;
use dashu_ratio::RBig;

use super::fault;
use super::syntax::{Postfix, Step};
use super::tokens::{Token, Tokens};
use super::types::declaration;
use crate::expression::Type;

/// It bounds the recursion of this parser.
const MAX_NESTING: usize = 1000;
const MAX_DIGITS: usize = 10_000;

/// How tightly an operator binds, the loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Anything,
    Iff,
    Imply,
    Or,
    Xor,
    And,
    Equality,
    Relation,
    Sum,
    Product,
}

struct Parser<'p, 't> {
    tokens: &'p mut Tokens<'t>,
    steps: Postfix<'t>,
    nesting: usize,
}

pub fn expression<'t>(tokens: &mut Tokens<'t>) -> Result<Postfix<'t>, ParseError> {
    let mut parser = Parser { tokens, steps: Vec::new(), nesting: 0 };
    parser.above(Level::Anything).map(|()| parser.steps)
}

fn level_of(operator: Token) -> Option<Level> {
    Some(match operator.text {
        "iff" | "equal" => Level::Iff,
        "imply" => Level::Imply,
        "or" => Level::Or,
        "xor" => Level::Xor,
        "and" => Level::And,
        "=" | "/=" => Level::Equality,
        "<" | "<=" | ">" | ">=" => Level::Relation,
        "+" | "-" => Level::Sum,
        "*" | "/" | "mod" | "rem" => Level::Product,
        _ => return None,
    })
}

impl<'t> Parser<'_, 't> {
    /// An expression whose operators bind more tightly than `floor`.
    fn above(&mut self, floor: Level) -> Result<(), ParseError> {
        if self.nesting == MAX_NESTING {
            let cause = format!("the expression nests more than {MAX_NESTING} deep");
            return Err(fault(self.tokens.peek().line, cause));
        }
        self.nesting += 1;
        self.operand()?;
        while let Some(level) = level_of(self.tokens.peek()).filter(|&level| level > floor) {
            self.chain(level)?;
        }
        self.nesting -= 1;
        Ok(())
    }

    /// The operators of one level, each with the operand after it.
    fn chain(&mut self, level: Level) -> Result<(), ParseError> {
        let mut waiting = Vec::new();
        while level_of(self.tokens.peek()) == Some(level) {
            let operator = self.tokens.advance()?;
            if matches!(level, Level::Equality | Level::Relation) && !waiting.is_empty() {
                return Err(fault(
                    operator.line,
                    "comparisons do not chain; use `and` or parentheses",
                ));
            }
            self.above(level)?;
            match level {
                Level::Iff | Level::Imply | Level::Equality | Level::Relation => {
                    waiting.push(operator)
                }
                _ => self.steps.push((operator, Step::Binary)),
            }
        }
        self.steps.extend(waiting.into_iter().rev().map(|operator| (operator, Step::Binary)));
        Ok(())
    }

    fn operand(&mut self) -> Result<(), ParseError> {
        let token = self.tokens.advance()?;
        let step = match token.text {
            "if" => return self.choices(token),
            "forall" | "exists" => return self.quantified(token),
            "not" => self.above(Level::And).map(|()| Step::Not)?,
            "-" => self.above(Level::Product).map(|()| Step::Negate)?,
            _ => return self.primary(token).and_then(|()| self.accesses()),
        };
        self.steps.push((token, step));
        Ok(())
    }

    fn choices(&mut self, first: Token<'t>) -> Result<(), ParseError> {
        let mut waiting = vec![first];
        loop {
            for keyword in ["then", "else"] {
                self.above(Level::Anything)?;
                self.tokens.expect(keyword)?;
            }
            if self.tokens.peek().text != "if" {
                break;
            }
            waiting.push(self.tokens.advance()?);
        }
        self.above(Level::Anything)?;
        self.steps.extend(waiting.into_iter().rev().map(|token| (token, Step::Choose)));
        Ok(())
    }

    fn quantified(&mut self, quantifier: Token<'t>) -> Result<(), ParseError> {
        let variables = self.tokens.list(declaration)?;
        let count = variables.len();
        if count == 0 {
            return Err(self.tokens.peek().unexpected("variables such as `(i : int)`"));
        }
        self.steps.extend(variables.into_iter().map(|it| (it.name, Step::Bind(it.ty))));
        self.above(Level::Imply)?;
        self.steps.extend((0..count).map(|_| (quantifier, Step::Quantify)));
        Ok(())
    }

    fn primary(&mut self, token: Token<'t>) -> Result<(), ParseError> {
        let step = match token.text {
            "(" => return self.above(Level::Anything).and_then(|()| self.tokens.expect(")")),
            "true" | "false" => Step::Truth(token.text == "true"),
            _ if token.is_name() => Step::Name,
            _ if token.is_number() => self.number(token)?,
            _ => return Err(token.unexpected("an expression")),
        };
        self.steps.push((token, step));
        Ok(())
    }

    fn number(&mut self, first: Token) -> Result<Step, ParseError> {
        let numerator = natural(first)?;
        if !self.tokens.accept("%")? {
            return Ok(Step::Number(numerator, Type::Int));
        }
        let numerator = if self.tokens.accept("-")? { -numerator } else { numerator };
        let denominator = natural(self.tokens.advance()?)?;
        if denominator.is_zero() {
            return Err(fault(first.line, "the denominator of a rational is zero"));
        }
        Ok(Step::Number(numerator / denominator, Type::Rat))
    }

    fn accesses(&mut self) -> Result<(), ParseError> {
        while let "'" | "[" = self.tokens.peek().text {
            let token = self.tokens.advance()?;
            let step = if token.text == "'" { Step::Prime } else { self.index()? };
            self.steps.push((token, step));
        }
        Ok(())
    }

    fn index(&mut self) -> Result<Step, ParseError> {
        self.above(Level::Anything)?;
        let step = match self.tokens.accept("<-")? {
            true => self.above(Level::Anything).map(|()| Step::Write)?,
            false => Step::Read,
        };
        self.tokens.expect("]").map(|()| step)
    }
}

fn natural(token: Token) -> Result<RBig, ParseError> {
    if token.text.len() > MAX_DIGITS {
        return Err(fault(token.line, format!("a number has more than {MAX_DIGITS} digits")));
    }
    let number = token.text.parse::<dashu_int::UBig>().ok().filter(|_| token.is_number());
    number.map(RBig::from).ok_or_else(|| token.unexpected("a number"))
}
