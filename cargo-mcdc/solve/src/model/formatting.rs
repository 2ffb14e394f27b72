//! Records each `write!` of text and integers to one of the crate's own buffers.
//!
//! The standard library does not say how it divides the text among calls of `write_str`. So the
//! result is unknown here, and the prover adds what holds however it is divided.

use super::activation::Append;
use super::places::ChangePoint;
use super::{Interpreter, SymValue};
use crate::bits::Term;
use crate::program::{Int, Scalar, SymType};
use mcdc_source::items::DefId;
use proc_macro2::Span;
use syn::Expr;

impl Interpreter<'_> {
    /// Executes the macro, or else evaluates nothing.
    pub(super) fn write_to_buffer(
        &mut self,
        sink: &Expr,
        format: &syn::Lit,
        values: &[Expr],
        span: Span,
    ) -> Option<SymValue> {
        let syn::Lit::Str(format) = format else { return None };
        (self.follows_calls() && !self.has_pointers()).then_some(())?;
        let place = self.whole_place(sink).or_else(|| self.mutably_borrowed(sink))?;
        let ty = self.type_at(&place);
        let function = self.program.formatting_sink(self.scope, &ty)?;
        // The extra byte is for `writeln!`.
        let bytes = self.most_bytes(&format.value(), values)? + 1;
        let bytes = self.terms.constant(bytes.into(), Int::USIZE.width);

        self.invalidate_escaped();
        let (before, _) = self.contents(&place);
        self.invalidate(&place, ChangePoint::After(span), &[]);
        self.escape_borrowable(&place);
        let (after, _) = self.contents(&place);
        let ty = SymType::Result(SymType::Unknown.into(), SymType::Unknown.into());
        let result = self.unknown_result(ty, span, &[]);
        if !self.is_dry_run {
            let returns = self.mark_reached();
            let append = self.append(function, returns, bytes, [before, after], result);
            self.model.appends.extend(append);
        }
        Some(result)
    }

    /// What one call of `function` does, if that is a `write_str` which has just been executed.
    pub(super) fn own_append(
        &mut self,
        function: DefId,
        returns: Term,
        result: SymValue,
        parameters: &[SymValue],
    ) -> Option<Append> {
        let &[before, text] = &self.model.parameters[..] else { return None };
        // A `mut self` may come to refer to another struct.
        (self.program.items.get(function).name == "write_str" && !self.variables.first()?.mutable)
            .then_some(())?;
        let bytes = self.length(text);
        self.append(function, returns, bytes, [before, *parameters.first()?], result)
    }

    fn append(
        &mut self,
        function: DefId,
        returns: Term,
        bytes: Term,
        sinks: [SymValue; 2],
        result: SymValue,
    ) -> Option<Append> {
        let (capacity, ty) = (self.capacity(sinks[0])?, self.type_of(result));
        matches!(ty, SymType::Result(..)).then_some(())?;
        let succeeds = self.is_variant(result, &ty, 1);
        let all = self.program.fields(&self.type_of(sinks[0])).into_iter();
        let fields = all.filter(|(_, ty)| *ty == SymType::USIZE).filter_map(|(name, _)| {
            let [before, after] = sinks.map(|sink| self.field(sink, &name));
            Some((name, [self.as_int(before, Int::USIZE)?, self.as_int(after, Int::USIZE)?]))
        });
        Some(Append { function, returns, bytes, capacity, succeeds, fields: fields.collect() })
    }

    /// The most bytes that `format` gives. `None` unless each value is a place that holds an integer.
    fn most_bytes(&mut self, format: &str, values: &[Expr]) -> Option<u64> {
        let values = Option::<Vec<_>>::from_iter(values.iter().map(|it| self.integer_at(it)))?;
        let (mut rest, mut bytes, mut next) = (format, format.len() as u64, values.iter());
        while let Some((_, after)) = rest.split_once('{') {
            if let Some(after) = after.strip_prefix('{') {
                rest = after;
                continue;
            }
            let placeholder;
            (placeholder, rest) = after.split_once('}')?;
            let (name, style) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            let int = match name.parse::<usize>() {
                Ok(position) => *values.get(position)?,
                _ if name.is_empty() => *next.next()?,
                _ => self.integer_at(&syn::parse_str(name).ok()?)?,
            };
            bytes += most_bytes_of(int, style)?;
        }
        Some(bytes)
    }

    fn integer_at(&mut self, written: &Expr) -> Option<Int> {
        let place = self.whole_place(written)?;
        if let SymType::Scalar(Scalar::Int(int)) = self.type_at(&place) { Some(int) } else { None }
    }
}

/// The most bytes of an integer in a `style` such as `#06x`. `None` if that has a fill or a `$`.
fn most_bytes_of(int: Int, style: &str) -> Option<u64> {
    const SIGN_AND_PREFIX: u32 = "+0x".len() as u32;
    let bits_per_digit = if style.ends_with('b') { 1 } else { 3 };
    let width = style.trim_start_matches(['+', '#']).trim_end_matches(['b', 'o', 'x', 'X', '?']);
    let width = if width.is_empty() { 0 } else { width.parse().ok()? };
    Some(u32::max(width, int.width.div_ceil(bits_per_digit) + SIGN_AND_PREFIX).into())
}
