//! One compilation unit of DWARF, as a tree that gives types and functions.

use super::{CompiledFunction, Field, Ty, Variant};
use anyhow::Result;
use gimli::{AttributeValue, DwTag, EndianSlice, RunTimeEndian, UnitOffset, constants as dw};
use std::collections::HashMap;
use std::iter;

pub type SectionData<'a> = EndianSlice<'a, RunTimeEndian>;

pub struct DwarfEntry<'a> {
    pub tag: DwTag,
    pub name: Option<&'a str>,
    /// The symbol, if this is a static.
    pub symbol: Option<&'a str>,
    pub ty: Option<UnitOffset>,
    pub specification: Option<UnitOffset>,
    pub is_declaration: bool,
    pub is_external: bool,
    pub is_public: bool,
    /// The length, if this is an array's range.
    pub length: u64,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
}

impl<'a> DwarfEntry<'a> {
    pub fn new(tag: DwTag, name: Option<&'a str>, ty: Option<UnitOffset>) -> Self {
        Self {
            tag,
            name,
            symbol: None,
            ty,
            specification: None,
            is_declaration: false,
            is_external: false,
            is_public: false,
            length: 0,
            parent: None,
            children: Vec::new(),
        }
    }
}

/// One compilation unit.
#[derive(Default)]
pub struct DwarfTree<'a> {
    pub entries: Vec<DwarfEntry<'a>>,
    by_offset: HashMap<UnitOffset, usize>,
}

impl<'a> DwarfTree<'a> {
    pub fn read(unit: gimli::UnitRef<'_, SectionData<'a>>) -> Result<Self> {
        let text = |value| unit.attr_string(value).ok()?.to_string().ok();
        let mut tree = Self::default();
        let (mut cursor, mut open) = (unit.entries(), Vec::<usize>::new());
        while let Some(entry) = cursor.next_dfs()? {
            let reference = |name| match entry.attr_value(name) {
                Some(AttributeValue::UnitRef(offset)) => Some(offset),
                _ => None,
            };
            let number = |name| entry.attr(name).and_then(gimli::Attribute::udata_value);
            open.truncate(entry.depth() as usize);
            let (index, parent) = (tree.entries.len(), open.last().copied());
            parent.inspect(|&parent| tree.entries[parent].children.push(index));
            open.push(index);
            tree.by_offset.insert(entry.offset(), index);
            tree.entries.push(DwarfEntry {
                tag: entry.tag(),
                name: entry.attr_value(dw::DW_AT_name).and_then(text),
                symbol: (entry.tag() == dw::DW_TAG_variable)
                    .then(|| entry.attr_value(dw::DW_AT_linkage_name).and_then(text))
                    .flatten(),
                is_external: entry.attr(dw::DW_AT_external).is_some(),
                ty: reference(dw::DW_AT_type),
                specification: reference(dw::DW_AT_specification),
                is_declaration: entry.attr(dw::DW_AT_declaration).is_some(),
                is_public: number(dw::DW_AT_accessibility) == Some(dw::DW_ACCESS_public.0.into()),
                length: number(dw::DW_AT_count).unwrap_or(0),
                parent,
                children: Vec::new(),
            });
        }
        Ok(tree)
    }

    /// Adds an entry, to which others refer by `offset`, and returns its index.
    pub fn push(&mut self, offset: Option<UnitOffset>, entry: DwarfEntry<'a>) -> usize {
        self.by_offset.extend(offset.map(|it| (it, self.entries.len())));
        self.entries.push(entry);
        self.entries.len() - 1
    }

    pub fn at(&self, offset: Option<UnitOffset>) -> Option<&DwarfEntry<'a>> {
        Some(&self.entries[*self.by_offset.get(&offset?)?])
    }

    pub fn children(
        &self,
        of: &DwarfEntry<'a>,
        tag: DwTag,
    ) -> impl Iterator<Item = &DwarfEntry<'a>> + use<'_, 'a> {
        let children: Vec<_> = of.children.iter().map(|&child| &self.entries[child]).collect();
        children.into_iter().filter(move |child| child.tag == tag)
    }

    /// From the innermost outwards, without the unit itself.
    pub fn ancestors(&self, of: &DwarfEntry<'a>) -> impl Iterator<Item = &DwarfEntry<'a>> {
        let parent = |entry: &DwarfEntry<'a>| entry.parent.map(|parent| &self.entries[parent]);
        iter::successors(parent(of), move |entry| parent(entry))
            .filter(|entry| entry.parent.is_some())
    }

    pub fn ty(&self, entry: Option<&DwarfEntry<'a>>) -> Ty {
        let Some(entry) = entry else { return Ty::UNIT };
        if let Some(range) = self.children(entry, dw::DW_TAG_subrange_type).next() {
            return Ty::Array(Box::new(self.ty(self.at(entry.ty))), range.length as usize);
        }
        let mut path: Vec<_> = iter::once(entry).chain(self.ancestors(entry)).collect();
        path.reverse();
        Ty::parse(
            &path.iter().map(|entry| entry.name.unwrap_or("?")).collect::<Vec<_>>().join("::"),
        )
    }

    pub fn instance(
        &self,
        entry: &DwarfEntry<'a>,
        declaration: &DwarfEntry<'a>,
    ) -> Option<CompiledFunction> {
        let name = declaration.name?.split('<').next().filter(|name| !name.starts_with('{'))?;
        let parent = self.ancestors(declaration).next()?;
        let typed =
            |entry: &DwarfEntry<'a>| (entry.name.map(String::from), self.ty(self.at(entry.ty)));
        let generics =
            [entry, declaration].map(|of| self.children(of, dw::DW_TAG_template_type_parameter));
        let generics = generics.into_iter().flatten().map(typed);
        Some(CompiledFunction {
            name: name.into(),
            owner: (parent.tag != dw::DW_TAG_namespace).then(|| self.ty(Some(parent))),
            in_trait_impl: parent.name.is_some_and(|name| name.starts_with("{impl#")),
            generics: generics.filter_map(|(name, ty)| Some((name?, ty))).collect(),
            parameters: self.children(entry, dw::DW_TAG_formal_parameter).map(typed).collect(),
            result: self.ty(self.at(declaration.ty)),
        })
    }

    /// The name and the members of each variant.
    pub fn variants(&self, ty: &DwarfEntry<'a>) -> Vec<(Option<&'a str>, Vec<&DwarfEntry<'a>>)> {
        let members =
            |of: &DwarfEntry<'a>| self.children(of, dw::DW_TAG_member).collect::<Vec<_>>();
        if let Some(part) = self.children(ty, dw::DW_TAG_variant_part).next() {
            let variants = self.children(part, dw::DW_TAG_variant).flat_map(members);
            return variants
                .filter_map(|one| Some((one.name, members(self.at(one.ty)?))))
                .collect();
        }
        match ty.tag {
            dw::DW_TAG_structure_type => vec![(None, members(ty))],
            _ => {
                self.children(ty, dw::DW_TAG_enumerator).map(|one| (one.name, Vec::new())).collect()
            }
        }
    }

    pub fn variant(&self, name: Option<&str>, members: &[&DwarfEntry<'a>]) -> Variant {
        let is_position =
            |name: &&str| name.strip_prefix("__").is_some_and(|n| n.parse::<u32>().is_ok());
        let field = |member: &&DwarfEntry<'a>| Field {
            name: member.name.filter(|name| !is_position(name)).map(String::from),
            ty: self.ty(self.at(member.ty)),
            public: member.is_public || name.is_some(),
        };
        Variant { name: name.map(String::from), fields: members.iter().map(field).collect() }
    }
}
