//! The grammar of C's expressions, without those that change anything.

use binary::dwarf::{Shape, Type};

use super::floats::Function;
use super::operand::Operand;
use super::token::{Token, tokens};
use super::{Compiled, Compiler, Expression};

/// How deep operands may stand inside each other.
const MAX_NESTING: u32 = 100;

/// The binary operators, the loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

struct Parser<'a, 'p> {
    compiler: &'a mut Compiler<'p>,
    /// The tokens that are left, the next one last.
    rest: Vec<Token<'a>>,
    depth: u32,
}

pub fn condition(compiler: &mut Compiler, text: &str) -> Compiled<Expression> {
    let rest = tokens(text)?.into_iter().rev().collect();
    let mut parser = Parser { compiler, rest, depth: 0 };
    let operand = parser.conditional()?;
    match parser.next() {
        Token::End => parser.compiler.truth(operand),
        Token::Symbol("=") => Err("`=` assigns; `==` compares".into()),
        other => Err(format!("expected an operator, not {other}")),
    }
}

impl<'a> Parser<'a, '_> {
    fn peek(&self) -> Token<'a> {
        self.rest.last().copied().unwrap_or(Token::End)
    }

    fn next(&mut self) -> Token<'a> {
        self.rest.pop().unwrap_or(Token::End)
    }

    fn accept(&mut self, symbol: &str) -> bool {
        self.rest.pop_if(|token| *token == Token::Symbol(symbol)).is_some()
    }

    fn expect(&mut self, symbol: &str) -> Compiled<()> {
        if self.accept(symbol) {
            Ok(())
        } else {
            Err(format!("expected `{symbol}`, not {}", self.peek()))
        }
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Compiled<Operand>) -> Compiled<Operand> {
        if self.depth == MAX_NESTING {
            return Err(format!("it is nested more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let operand = parse(self);
        self.depth -= 1;
        operand
    }

    fn enclosed(&mut self, closing: &str) -> Compiled<Operand> {
        let operand = self.nested(Self::conditional)?;
        self.expect(closing).map(|()| operand)
    }

    fn conditional(&mut self) -> Compiled<Operand> {
        let condition = self.binary(0)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let (then, otherwise) = (self.enclosed(":")?, self.nested(Self::conditional)?);
        self.compiler.choice(condition, then, otherwise)
    }

    /// An operand with the operators of `loosest` precedence or tighter that follow it.
    fn binary(&mut self, loosest: usize) -> Compiled<Operand> {
        let mut left = self.unary()?;
        while let Token::Symbol(symbol) = self.peek()
            && let Some(level) = PRECEDENCE.iter().position(|level| level.contains(&symbol))
            && level >= loosest
        {
            self.next();
            let right = self.binary(level + 1)?;
            left = self.compiler.binary(symbol, left, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Compiled<Operand> {
        if let Some(target) = self.parenthesised_type()? {
            let operand = self.nested(Self::unary)?;
            return self.compiler.cast(operand, target);
        }
        match self.next() {
            Token::Symbol(symbol @ ("+" | "-" | "~" | "!" | "*" | "&")) => {
                let operand = self.nested(Self::unary)?;
                self.compiler.unary(symbol, operand)
            }
            Token::Name("sizeof") => {
                let of = match self.parenthesised_type()? {
                    Some(of) => of,
                    None => self.nested(Self::unary)?.of,
                };
                if of.size == 0 {
                    return Err(format!("the size of `{}` is not known", of.name));
                }
                Ok(Operand::number(self.compiler.long(false), of.size))
            }
            first => {
                let operand = self.primary(first)?;
                self.postfix(operand)
            }
        }
    }

    fn parenthesised_type(&mut self) -> Compiled<Option<Type>> {
        let mut ahead = self.rest.iter().rev();
        if ahead.next() != Some(&Token::Symbol("(")) {
            return Ok(None);
        }
        let name =
            |token: &Token<'a>| if let Token::Name(name) = *token { Some(name) } else { None };
        let names: Vec<&str> = ahead.map_while(name).collect();
        let Some(mut of) = self.compiler.named_type(&names)? else { return Ok(None) };
        self.rest.truncate(self.rest.len() - 1 - names.len());
        while self.accept("*") {
            of = of.pointer(self.compiler.word_size());
        }
        self.expect(")").map(|()| Some(of))
    }

    fn primary(&mut self, first: Token) -> Compiled<Operand> {
        match first {
            Token::Number(text) => self.compiler.literal(text),
            Token::Character(byte) => Ok(Operand::number(Type::int(), byte.into())),
            Token::Name("old") if self.accept("(") => self.old(),
            Token::Name(name) if self.accept("(") => {
                let function =
                    Function::named(name).ok_or(format!("`{name}` cannot be called here"))?;
                let operand = self.enclosed(")")?;
                function.call(self.compiler.scalar(operand)?)
            }
            Token::Name(name) => {
                let named = self.compiler.name(name)?;
                self.compiler.referred(named)
            }
            Token::Symbol("(") => self.enclosed(")"),
            other => Err(format!("expected an operand, not {other}")),
        }
    }

    fn old(&mut self) -> Compiled<Operand> {
        let had_result = std::mem::replace(&mut self.compiler.has_result, false);
        let was_at_entry = std::mem::replace(&mut self.compiler.is_at_entry, true);
        let operand = self.enclosed(")")?;
        self.compiler.has_result = had_result;
        self.compiler.is_at_entry = was_at_entry;
        // Only its address would be kept, and its elements would be read as they are now.
        if let Shape::Array(_) = operand.of.shape {
            return Err("`old` takes no whole array; write `old(a[i])`".into());
        }
        let (value, of) = self.compiler.scalar(operand)?;
        Ok(Operand::computed(of, self.compiler.capture(value)))
    }

    fn postfix(&mut self, mut operand: Operand) -> Compiled<Operand> {
        loop {
            operand = if self.accept("[") {
                let index = self.enclosed("]")?;
                self.compiler.element(operand, index)?
            } else if self.accept("->") {
                let record = self.compiler.unary("*", operand)?;
                self.member(record)?
            } else if self.accept(".") {
                self.member(operand)?
            } else {
                return Ok(operand);
            };
        }
    }

    fn member(&mut self, record: Operand) -> Compiled<Operand> {
        match self.next() {
            Token::Name(name) => self.compiler.referred(self.compiler.member(record, name)?),
            other => Err(format!("expected the name of a field, not {other}")),
        }
    }
}
