//! Reads the debug information in a file of LLVM's IR, as the tree that DWARF would have.
//!
//! This is for MSVC's targets. Their PDB files are made from the same information, but lose too
//! much: there a field of `usize` is one of `u64`, `&T` is `*mut T`, and no generic parameter is named.

use super::dwarf::{DwarfEntry, DwarfTree};
use super::msvc_name::to_rust;
use gimli::{DwTag, UnitOffset, constants as dw};
use std::collections::BTreeMap;
use std::io::{self, BufRead};

/// The nodes of metadata, by their numbers.
pub struct Metadata(BTreeMap<usize, Node>);

/// A line such as `!7 = !DINamespace(name: "a", scope: !6)`, or a list such as `!8 = !{!7, null}`.
struct Node {
    text: String,
    name: Option<String>,
}

impl Metadata {
    pub fn read(ir: impl BufRead) -> io::Result<Self> {
        let node = |line: &str| {
            let (number, text) = line.strip_prefix('!')?.split_once(" = ")?;
            let mut node = Node { text: text.trim_start_matches("distinct ").into(), name: None };
            node.name = node.field("name").map(|name| to_rust(&unescaped(name)));
            (node.kind() != "DILocation").then_some((number.parse().ok()?, node))
        };
        ir.lines()
            .filter_map(|line| line.map(|it| node(&it)).transpose())
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn tree(&self) -> DwarfTree<'_> {
        let mut tree = DwarfTree::default();
        let unit = tree.push(None, DwarfEntry::new(dw::DW_TAG_compile_unit, None, None));
        let entries = self.0.iter().filter_map(|(&number, node)| Some((number, self.entry(node)?)));
        let places: BTreeMap<usize, usize> =
            entries.map(|(number, it)| (number, tree.push(Some(UnitOffset(number)), it))).collect();
        let mut parameters = BTreeMap::new();
        for (number, &place) in &places {
            let node = &self.0[number];
            let scope = node.reference("scope").and_then(|it| places.get(&it).copied());
            tree.entries[place].parent = Some(scope.unwrap_or(unit));
            let is_enum = node.field("name").is_some_and(|it| it.starts_with("enum2$<"));
            if is_enum && tree.entries[place].tag == dw::DW_TAG_union_type {
                self.add_variants(&mut tree, place, node);
                continue;
            }
            let children = self.list(node, "elements").chain(self.list(node, "templateParams"));
            tree.entries[place].children.extend(children.filter_map(|it| places.get(&it?)));
            if let Some(position) = node.number("arg") {
                parameters.insert((scope.unwrap_or(unit), position), place);
            }
        }
        for ((function, _), parameter) in parameters {
            tree.entries[function].children.push(parameter);
        }
        tree
    }

    fn entry<'a>(&'a self, node: &'a Node) -> Option<DwarfEntry<'a>> {
        let mut ty = node.reference("type").or_else(|| node.reference("baseType"));
        let is_function = node.kind() == "DISubprogram";
        if is_function {
            // The result is the first type of the signature.
            ty = self.list(self.0.get(&ty?)?, "types").next().flatten();
        }
        let mut entry = DwarfEntry::new(node.tag()?, node.name.as_deref(), ty.map(UnitOffset));
        entry.symbol = node.field("linkageName").filter(|_| !is_function);
        entry.specification = node.reference("declaration").map(UnitOffset);
        entry.is_declaration = is_function && !node.has_flag("spFlags", "DISPFlagDefinition");
        entry.is_external = node.field("isLocal") == Some("false");
        entry.is_public = node.has_flag("flags", "DIFlagPublic");
        entry.length = node.number("count").unwrap_or(0);
        Some(entry)
    }

    /// An enum is a union of wrappers. The `value` of each is a struct with a variant's name and fields.
    fn add_variants<'a>(&'a self, tree: &mut DwarfTree<'a>, place: usize, union: &'a Node) {
        let members = |of| self.list(of, "elements").filter_map(|it| self.0.get(&it?));
        let variant = |member: &Node| {
            let wrapper = self.0.get(&member.reference("baseType")?)?;
            members(wrapper).find(|it| it.name.as_deref() == Some("value"))?.reference("baseType")
        };
        let mut add = |parent: usize, tag, ty: Option<usize>| {
            let name = ty.and_then(|it| self.0.get(&it)?.name.as_deref());
            let child = tree.push(None, DwarfEntry::new(tag, name, ty.map(UnitOffset)));
            tree.entries[parent].children.push(child);
            child
        };
        let part = add(place, dw::DW_TAG_variant_part, None);
        for fields in members(union).filter_map(variant) {
            let variant = add(part, dw::DW_TAG_variant, None);
            add(variant, dw::DW_TAG_member, Some(fields));
        }
    }

    /// The numbers in the list to which a field refers, with `None` for `null`.
    fn list(&self, node: &Node, field: &str) -> impl Iterator<Item = Option<usize>> + use<'_> {
        let list = node.reference(field).and_then(|it| self.0.get(&it));
        let items = list.and_then(|it| it.text.strip_prefix("!{")?.strip_suffix('}'));
        items.unwrap_or_default().split(", ").map(|it| it.strip_prefix('!')?.parse().ok())
    }
}

impl Node {
    fn kind(&self) -> &str {
        self.text.split(['!', '(']).nth(1).unwrap_or_default()
    }

    /// `None` for what says nothing of types, functions or statics.
    fn tag(&self) -> Option<DwTag> {
        Some(match (self.kind(), self.field("tag").unwrap_or_default()) {
            ("DINamespace", _) => dw::DW_TAG_namespace,
            ("DISubprogram", _) => dw::DW_TAG_subprogram,
            ("DILocalVariable", _) if self.field("arg").is_some() => dw::DW_TAG_formal_parameter,
            ("DIGlobalVariable", _) => dw::DW_TAG_variable,
            ("DITemplateTypeParameter", _) => dw::DW_TAG_template_type_parameter,
            ("DIEnumerator", _) => dw::DW_TAG_enumerator,
            ("DISubrange", _) => dw::DW_TAG_subrange_type,
            (_, "DW_TAG_member") => dw::DW_TAG_member,
            (_, "DW_TAG_structure_type") => dw::DW_TAG_structure_type,
            (_, "DW_TAG_union_type") => dw::DW_TAG_union_type,
            // Any other type is known by its name, or by its children.
            ("DIBasicType" | "DIDerivedType" | "DICompositeType", _) => dw::DW_TAG_base_type,
            _ => return None,
        })
    }

    /// A string is given without its quotes. No name holds a colon and a space, and none a quote.
    fn field(&self, name: &str) -> Option<&str> {
        let value = self.text.match_indices(name).find_map(|(at, _)| {
            let is_whole = self.text[..at].ends_with(['(', ' ']);
            self.text[at + name.len()..].strip_prefix(": ").filter(|_| is_whole)
        })?;
        match value.strip_prefix('"') {
            Some(string) => string.split('"').next(),
            None => value.split([',', ')']).next(),
        }
    }

    fn number(&self, field: &str) -> Option<u64> {
        self.field(field)?.parse().ok()
    }

    fn reference(&self, field: &str) -> Option<usize> {
        self.field(field)?.strip_prefix('!')?.parse().ok()
    }

    fn has_flag(&self, field: &str, flag: &str) -> bool {
        self.field(field).is_some_and(|flags| flags.split(" | ").any(|it| it == flag))
    }
}

/// A byte outside ASCII is written as a backslash and two hexadecimal digits.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|it| it.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into()
}
