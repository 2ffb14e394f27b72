//! Turns the solver's assignment into named inputs with Rust values, such as `speed = 80`.
//!
//! An input is written as `?` if it also flows into code that the model does not follow.

use super::Input;
use super::bits::{Assignment, Term, TermNode, Terms, Valuation, float_value, signed};
use super::dependence::Dependence;
use super::model::{
    FunctionModel, ObjectId, ObjectOrigin, ObjectPart, Root, SymValue, ValueLabel, ValueShape,
};
use super::program::{ParsedProgram, Scalar, SymType};
use std::collections::{BTreeMap, BTreeSet};

/// The longest string or slice that is written out.
const MAX_WRITTEN_LENGTH: u128 = 300;

pub struct InputWriter<'a> {
    program: &'a ParsedProgram,
    model: &'a FunctionModel,
    valuation: Valuation<'a>,
    /// The parts of each object that are to be written, with the object that each part is, if any.
    wanted: BTreeMap<ObjectId, BTreeMap<ObjectPart, Option<ObjectId>>>,
    /// Objects that also feed something which the model cannot follow.
    unsure: BTreeSet<ObjectId>,
}

impl<'a> InputWriter<'a> {
    pub fn new(
        program: &'a ParsedProgram,
        model: &'a FunctionModel,
        terms: &'a Terms,
        inputs: &'a Assignment,
    ) -> Self {
        let (wanted, unsure) = Default::default();
        Self { program, model, valuation: Valuation::new(terms, inputs), wanted, unsure }
    }

    /// The variables that determine the values of `terms`.
    pub fn relevant_terms(&mut self, terms: &[Term]) -> BTreeSet<Term> {
        let mut relevant_terms = self.valuation.relevant_terms(terms);
        relevant_terms
            .retain(|&term| matches!(self.valuation.terms.node(term), TermNode::Variable(_)));
        relevant_terms
    }

    /// Whether `condition` rests only on parameters to which `inputs` give a value.
    pub fn follows_from(&mut self, condition: Term, inputs: &[Input]) -> bool {
        let (model, relevant_terms) = (self.model, self.relevant_terms(&[condition]));
        let is_given = |&variable: &Term| {
            let name = variable_name(model, variable).unwrap_or_default();
            let holds_it = |input: &&Input| {
                name.strip_prefix(&input.name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            is_input(model, variable) && inputs.iter().find(holds_it).is_some_and(Input::is_known)
        };
        !relevant_terms.is_empty() && relevant_terms.iter().all(is_given)
    }

    /// Those variables of `terms` that are inputs, and that `keep` accepts by their value.
    pub fn inputs_among(&mut self, terms: &[Term], keep: impl Fn(u128) -> bool) -> Vec<Term> {
        let mut variables = self.valuation.terms.variables(terms.iter().copied());
        variables.retain(|&variable| {
            is_input(self.model, variable) && keep(self.valuation.of(variable))
        });
        variables
    }

    /// The inputs of the `conditions`, each as `?`.
    pub fn unknown(
        program: &ParsedProgram,
        model: &FunctionModel,
        terms: &Terms,
        conditions: &[Term],
    ) -> Vec<Input> {
        let nothing = Assignment::default();
        let mut writer = InputWriter::new(program, model, terms, &nothing);
        let variables = writer.inputs_among(conditions, |_| true);
        let unknown = |input: Input| Input { value: "?".into(), literal: None, ..input };
        writer.write(variables).into_iter().map(unknown).collect()
    }

    /// If no parameter influences `conditions`, those of their variables that have a name.
    pub fn independent_of_inputs(&mut self, conditions: &[Term]) -> Option<Vec<Term>> {
        let variables = self.valuation.terms.variables(conditions.iter().copied());
        let is_independent = !variables.iter().any(|&variable| is_input(self.model, variable))
            && self.dependence().is_independent_of_inputs(&variables);
        let model = self.model;
        let is_named = |&variable: &Term| variable_name(model, variable).is_some();
        is_independent
            .then(|| self.relevant_terms(conditions).into_iter().filter(is_named).collect())
    }

    /// Lists as `?` the other values that `conditions` depend on. Without them, the inputs would
    /// seem to be enough.
    pub fn mention_sources(&mut self, conditions: &[Term]) {
        for variable in self.relevant_terms(conditions) {
            if !is_input(self.model, variable) && variable_name(self.model, variable).is_none() {
                for source in self.dependence().named_sources(variable) {
                    self.want(source);
                }
            }
        }
    }

    /// Whether `variables` include what earlier iterations of a loop have computed. The values of
    /// the parameters are then a guess, since the model does not run those iterations.
    pub fn rests_on_iterations(&mut self, variables: &[Term]) -> bool {
        let labels = Vec::from_iter(variables.iter().map(|&it| (it, label_of(self.model, it))));
        let has_item = labels.iter().any(|it| matches!(it.1, Some(ValueLabel::Binding(_))));
        labels.iter().any(|&(variable, label)| {
            matches!(label, Some(ValueLabel::IsLaterIteration))
                && (has_item || self.valuation.holds(variable))
        })
    }

    /// Whether a test can bring about the values of `variables`, through arguments and callees.
    pub fn can_be_set(&mut self, variables: &[Term]) -> bool {
        use ValueLabel::{Binding, PassesLoop, Text};
        let is_inner = |&it: &Term| {
            matches!(label_of(self.model, it), Some(Binding(_) | PassesLoop | Text(_)))
        };
        !variables.iter().any(is_inner) && !self.rests_on_iterations(variables)
    }

    fn dependence(&self) -> Dependence<'a> {
        Dependence { model: self.model, terms: self.valuation.terms }
    }

    pub fn write(mut self, variables: impl IntoIterator<Item = Term>) -> Vec<Input> {
        let (objects, variables) = (&self.model.objects, Vec::from_iter(variables));
        let is_guess = self.rests_on_iterations(&variables);
        for (id, part) in variables.into_iter().filter_map(|variable| objects.owner(variable)) {
            self.wanted.entry(*id).or_default().insert(part.clone(), None);
            let root = self.want(*id);
            self.mark_causes_unsure(root);
        }
        for id in self.unsure.clone() {
            if is_input_root(self.model, root_of(self.model, id)) {
                self.want(id);
            }
        }
        self.mark_contradictions_unsure();
        let mut inputs = Vec::new();
        for id in self.wanted.keys().copied().collect::<Vec<_>>() {
            if let (ObjectOrigin::Root(_), Some(name)) =
                (&objects.get(id).origin, object_name(self.model, id))
            {
                let first = inputs.len();
                self.describe(id, &name, is_guess, &mut inputs);
                resolve_equal_names(&mut inputs, first, is_input_root(self.model, id));
            }
        }
        inputs
    }

    /// Marks an object and those that contain it as wanted, and returns the outermost.
    fn want(&mut self, id: ObjectId) -> ObjectId {
        self.wanted.entry(id).or_default();
        let ObjectOrigin::Part(whole, part) = &self.model.objects.get(id).origin else { return id };
        self.wanted.entry(*whole).or_default().insert(part.clone(), Some(id));
        self.want(*whole)
    }

    /// The model lets a call give another result when it is made again with the same arguments,
    /// which most calls cannot do.
    fn mark_contradictions_unsure(&mut self) {
        let mut calls = Vec::new();
        for id in Vec::from_iter(self.wanted.keys().copied()) {
            if let ObjectOrigin::Root(Root::Computed { label: label @ ValueLabel::Source(_), from }) =
                &self.model.objects.get(id).origin
                && !from.is_empty()
            {
                let arguments = Vec::from_iter(from.iter().map(|&it| self.identity(it)));
                calls.push((id, (label.text(), arguments), self.expression(id)));
            }
        }
        for (id, call, result) in &calls {
            if calls.iter().any(|other| other.1 == *call && other.2 != *result) {
                self.unsure.insert(*id);
            }
        }
    }

    /// What `value` is under this assignment: an unknown object, a number, or neither for a literal.
    fn identity(&mut self, value: SymValue) -> (Option<ObjectId>, Option<u128>) {
        let id = match value.shape {
            ValueShape::Scalar(term, _) => return (None, Some(self.valuation.of(term))),
            ValueShape::Object(id) => id,
        };
        match self.model.objects.get(id).origin {
            ObjectOrigin::Merged(test, then, otherwise) => {
                let taken = if self.valuation.holds(test) { then } else { otherwise };
                self.identity(taken)
            }
            ObjectOrigin::Root(_) | ObjectOrigin::Part(..) | ObjectOrigin::Updated(_) => {
                (Some(id), None)
            }
            _ => (None, None),
        }
    }

    fn mark_causes_unsure(&mut self, root: ObjectId) {
        if let ObjectOrigin::Root(Root::Computed { from, .. }) =
            &self.model.objects.get(root).origin
        {
            from.iter().for_each(|&value| self.mark_unsure(value));
        }
    }

    fn mark_unsure(&mut self, value: SymValue) {
        match value.shape {
            ValueShape::Object(id) => self.mark_object_unsure(id),
            ValueShape::Scalar(term, _) => {
                let owners = self
                    .relevant_terms(&[term])
                    .into_iter()
                    .filter_map(|variable| self.model.objects.owner(variable));
                owners.for_each(|(id, _)| self.mark_object_unsure(*id));
            }
        }
    }

    fn mark_object_unsure(&mut self, id: ObjectId) {
        if !self.unsure.insert(id) {
            return;
        }
        let object = self.model.objects.get(id);
        match object.origin {
            ObjectOrigin::Root(_) | ObjectOrigin::Part(..) => {
                return self.mark_causes_unsure(root_of(self.model, id));
            }
            ObjectOrigin::Merged(test, then, otherwise) => {
                let taken = if self.valuation.holds(test) { then } else { otherwise };
                return self.mark_unsure(taken);
            }
            ObjectOrigin::Updated(base) | ObjectOrigin::Invalidated(base, _) => {
                self.mark_unsure(base)
            }
            ObjectOrigin::Deferred(_, left, right) => {
                [left, right].into_iter().for_each(|side| self.mark_unsure(side))
            }
            ObjectOrigin::Built | ObjectOrigin::Integer(_) | ObjectOrigin::Decimal(_) => {}
        }
        object.parts.all().iter().for_each(|&(_, part)| self.mark_unsure(part));
    }

    /// Lists a struct or a slice part by part, and anything else as one value.
    fn describe(&mut self, id: ObjectId, name: &str, unsure: bool, inputs: &mut Vec<Input>) {
        let unsure = unsure || self.unsure.contains(&id);
        let parts = self.wanted[&id].clone();
        let is_whole = parts.keys().any(|part| {
            matches!(
                part,
                ObjectPart::AsScalar(_)
                    | ObjectPart::Tag
                    | ObjectPart::Is(_)
                    | ObjectPart::Payload(..)
            )
        });
        if is_whole || parts.is_empty() || self.type_of(id) == SymType::Str {
            let literal = (!parts.is_empty()).then(|| self.expression(id)).flatten();
            let sure = literal.clone().filter(|_| !unsure && !self.has_unsure_part(id));
            let value =
                sure.map_or("?".into(), |literal| self.relative_to_constant(id).unwrap_or(literal));
            return inputs.push(Input { name: name.into(), value, literal });
        }
        for (part, inner) in &parts {
            let name = match part {
                // An index that is not written anywhere comes from a pattern.
                ObjectPart::Element(index) if self.model.objects.index_text(*index).is_none() => {
                    format!("{name}[{}]", self.valuation.of(*index))
                }
                _ => part_name(self.model, name, part),
            };
            match (part, inner) {
                (ObjectPart::Element(index), _)
                    if parts.contains_key(&ObjectPart::Length)
                        && self.valuation.of(*index) >= self.length(id) =>
                {
                    inputs.push(Input { name, value: "-".into(), literal: None });
                }
                (_, Some(inner)) => self.describe(*inner, &name, unsure, inputs),
                (_, None) => {
                    let length = self.length(id).to_string();
                    inputs.push(Input {
                        name,
                        value: if unsure { "?".into() } else { length.clone() },
                        literal: Some(length),
                    });
                }
            }
        }
    }

    fn has_unsure_part(&self, id: ObjectId) -> bool {
        let mut inner = self.wanted[&id].values().flatten();
        inner.any(|inner| self.unsure.contains(inner) || self.has_unsure_part(*inner))
    }

    fn type_of(&self, id: ObjectId) -> SymType {
        let object = self.model.objects.get(id);
        object
            .learned
            .clone()
            .filter(|_| object.ty == SymType::Unknown)
            .unwrap_or_else(|| object.ty.clone())
    }

    fn number(&mut self, id: ObjectId, part: &ObjectPart) -> u128 {
        match self.model.objects.get(id).parts.get(part).map(|value| value.shape) {
            Some(ValueShape::Scalar(term, _)) => self.valuation.of(term),
            _ => 0,
        }
    }

    fn length(&mut self, id: ObjectId) -> u128 {
        if let SymType::Sequence(_, Some(length)) = self.type_of(id) {
            length
        } else {
            self.number(id, &ObjectPart::Length)
        }
    }

    /// The whole object as one expression, with `_` for what does not matter and has no literal.
    fn expression(&mut self, id: ObjectId) -> Option<String> {
        let (ty, parts) = (self.type_of(id), self.wanted[&id].clone());
        for part in parts.keys() {
            match part {
                ObjectPart::AsScalar(scalar) => {
                    return Some(literal(self.number(id, part), *scalar));
                }
                ObjectPart::Is(pattern) if self.number(id, part) == 1 => {
                    return Some(pattern.clone());
                }
                _ => {}
            }
        }
        if parts.keys().any(|part| matches!(part, ObjectPart::Is(_))) {
            return None;
        }
        if matches!(ty, SymType::Str | SymType::Sequence(..)) {
            return self.elements(id, &ty);
        }
        let (program, tag) = (self.program, self.number(id, &ObjectPart::Tag) as usize);
        let mut inner = |part: ObjectPart, ty: &SymType| match parts.get(&part) {
            Some(&Some(inner)) => self.expression(inner),
            _ if let SymType::Scalar(scalar) = ty => Some(literal(0, *scalar)),
            _ => Some("_".into()),
        };
        let (path, fields) = match &ty {
            SymType::Struct(name) => (program.items.get(*name).name.clone(), program.fields(&ty)),
            SymType::Tuple(_) => (String::new(), program.fields(&ty)),
            _ => program.variant(&ty, tag).map(|variant| (variant.path, variant.fields))?,
        };
        let is_tuple =
            fields.iter().all(|(name, _)| name.starts_with(|first: char| first.is_ascii_digit()));
        let field = |(name, field): &(String, SymType)| {
            let is_enum = program.variant_count(&ty) > 0;
            let value = inner(
                if is_enum {
                    ObjectPart::Payload(tag, name.clone())
                } else {
                    ObjectPart::Field(name.clone())
                },
                field,
            )?;
            Some(if is_tuple { value } else { format!("{name}: {value}") })
        };
        let fields = fields.iter().map(field).collect::<Option<Vec<_>>>()?.join(", ");
        Some(match is_tuple {
            _ if fields.is_empty() => path,
            true => format!("{path}({fields})"),
            false => format!("{path} {{ {fields} }}"),
        })
    }

    fn elements(&mut self, id: ObjectId, ty: &SymType) -> Option<String> {
        let length = self.length(id);
        let mut known = BTreeMap::new();
        for (part, inner) in self.wanted[&id].clone() {
            if let (ObjectPart::Element(index), Some(inner)) = (part, inner) {
                known.insert(self.valuation.of(index), self.expression(inner)?);
            }
        }
        if length > MAX_WRITTEN_LENGTH {
            return (known.is_empty() && *ty == SymType::Str)
                .then(|| format!("\"a\".repeat({length})"));
        }
        let filler = match ty.element() {
            _ if *ty == SymType::Str => b'a'.to_string(),
            SymType::Scalar(scalar) => literal(0, scalar),
            _ => "_".into(),
        };
        let all = (0..length).map(|index| known.get(&index).unwrap_or(&filler).as_str());
        if *ty != SymType::Str {
            return Some(format!("[{}]", all.collect::<Vec<_>>().join(", ")));
        }
        let bytes = all.map(|byte| byte.parse::<u8>().ok()).collect::<Option<_>>()?;
        String::from_utf8(bytes).ok().map(|text| format!("{text:?}"))
    }

    /// The value as a constant that the variable is compared with, or as its neighbour.
    fn relative_to_constant(&mut self, id: ObjectId) -> Option<String> {
        let compared_constants = self.model.compared_constants.iter();
        let own = compared_constants.filter(|constant| {
            self.model.objects.owner(constant.variable).is_some_and(|owner| owner.0 == id)
        });
        let written = own.filter_map(|constant| {
            let Some((_, ObjectPart::AsScalar(scalar))) =
                self.model.objects.owner(constant.variable)
            else {
                return None;
            };
            let number = |bits| literal(bits, *scalar).parse::<i128>().ok();
            match number(self.valuation.of(constant.variable))?
                .checked_sub(number(constant.bits)?)?
            {
                0 => Some(constant.name.clone()),
                1 => Some(format!("{} + 1", constant.name)),
                -1 => Some(format!("{} - 1", constant.name)),
                _ => None,
            }
        });
        written.min_by_key(|text| text.contains(' '))
    }
}

/// Resolves equal names. Two calls with the same text are two values, and get numbers. One
/// parameter cannot have two values, so it becomes `?`.
fn resolve_equal_names(inputs: &mut Vec<Input>, first_new: usize, is_input: bool) {
    for mut new in inputs.split_off(first_new) {
        match inputs.iter_mut().find(|old| old.name == new.name) {
            Some(old) if is_input && *old != new => old.value = "?".into(),
            Some(_) if is_input => {}
            Some(_) => {
                let numbered = format!("{} #", new.name);
                let others = inputs.iter().filter(|old| old.name.starts_with(&numbered)).count();
                new.name = format!("{numbered}{}", others + 2);
                inputs.push(new);
            }
            None => inputs.push(new),
        }
    }
}

fn root_of(model: &FunctionModel, id: ObjectId) -> ObjectId {
    if let ObjectOrigin::Part(whole, _) = model.objects.get(id).origin {
        root_of(model, whole)
    } else {
        id
    }
}

fn label_of(model: &FunctionModel, variable: Term) -> Option<&ValueLabel> {
    match &model.objects.get(root_of(model, model.objects.owner(variable)?.0)).origin {
        ObjectOrigin::Root(Root::Computed { label, .. }) => Some(label),
        _ => None,
    }
}

fn is_input_root(model: &FunctionModel, root: ObjectId) -> bool {
    matches!(model.objects.get(root).origin, ObjectOrigin::Root(Root::Input(_)))
}

fn is_input(model: &FunctionModel, variable: Term) -> bool {
    model.objects.owner(variable).is_some_and(|(id, _)| is_input_root(model, root_of(model, *id)))
}

pub fn variable_name(model: &FunctionModel, variable: Term) -> Option<String> {
    let (id, part) = model.objects.owner(variable)?;
    Some(part_name(model, &object_name(model, *id)?, part))
}

fn object_name(model: &FunctionModel, id: ObjectId) -> Option<String> {
    match &model.objects.get(id).origin {
        ObjectOrigin::Root(Root::Input(name)) => Some(name.clone()),
        ObjectOrigin::Root(Root::Computed { label, .. }) => label.text(),
        ObjectOrigin::Part(whole, part) => {
            Some(part_name(model, &object_name(model, *whole)?, part))
        }
        _ => None,
    }
}

fn part_name(model: &FunctionModel, whole: &str, part: &ObjectPart) -> String {
    match part {
        ObjectPart::Field(name) | ObjectPart::UntypedField(name, _) => format!("{whole}.{name}"),
        ObjectPart::Length => format!("{whole}.len()"),
        ObjectPart::Element(index) => {
            let text = model.objects.index_text(*index);
            format!("{whole}[{}]", text.as_deref().unwrap_or(".."))
        }
        ObjectPart::AsScalar(_) | ObjectPart::Tag | ObjectPart::Is(_) | ObjectPart::Payload(..) => {
            whole.into()
        }
    }
}

fn literal(bits: u128, scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => (bits == 1).to_string(),
        Scalar::Char => format!("{:?}", char::from_u32(bits as u32).unwrap_or_default()),
        Scalar::Int(int) if int.signed => signed(bits, int.width).to_string(),
        Scalar::Int(_) => bits.to_string(),
        Scalar::Float(width) => match float_value(bits, width) {
            value if value.is_nan() => format!("{scalar}::NAN"),
            f64::INFINITY => format!("{scalar}::INFINITY"),
            f64::NEG_INFINITY => format!("{scalar}::NEG_INFINITY"),
            value if width == 32 => format!("{:?}", value as f32),
            value => format!("{value:?}"),
        },
    }
}
