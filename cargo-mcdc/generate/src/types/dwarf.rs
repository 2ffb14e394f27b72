//! Reads function instances and type definitions out of DWARF.

use super::{Definition, Field, Ty, Variant};
use anyhow::{Context, Result};
use gimli::{AttributeValue, DwTag, EndianSlice, RunTimeEndian, UnitOffset, constants as dw};
use object::{Object, ObjectSection};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, iter};

/// A function as it was compiled: a generic one has an instance for each use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    /// As rustc was given it, so relative for a file of the workspace.
    pub file: PathBuf,
    pub line: usize,
    pub name: String,
    /// The type of its inherent `impl`.
    pub owner: Option<Ty>,
    pub in_trait_impl: bool,
    /// Those of its `impl` or trait too.
    pub generics: BTreeMap<String, Ty>,
    pub parameters: Vec<(Option<String>, Ty)>,
    pub result: Ty,
}

impl Instance {
    /// Every type in its signature.
    pub fn mentions(&self) -> Vec<&Ty> {
        let types = self.owner.iter().chain(self.parameters.iter().map(|(_, ty)| ty));
        types.chain([&self.result]).flat_map(Ty::walk).collect()
    }

    /// The type whose associated function it is, if it returns one from nothing of the kind.
    pub fn constructs(&self) -> Option<&Ty> {
        let made = self.result.success().unwrap_or(&self.result);
        let is_own =
            self.owner.as_ref() == Some(made) || (self.in_trait_impl && self.name == "default");
        (is_own && self.parameters.iter().all(|(_, ty)| ty.referent() != made)).then_some(made)
    }
}

#[derive(Default)]
pub struct DebugInfo {
    pub instances: BTreeSet<Instance>,
    /// The constructors of other crates' types, as far as the workspace's own crates hold them.
    pub constructors: BTreeSet<Instance>,
    definitions: BTreeMap<Ty, Definition>,
}

type Slice<'a> = EndianSlice<'a, RunTimeEndian>;

impl DebugInfo {
    /// Adds what `executable` says about the functions of the crate `name`.
    pub fn read(&mut self, executable: &Path, name: &str) -> Result<()> {
        let context = || format!("cannot read the debug information of {}", executable.display());
        self.read_bytes(&fs::read(debug_file(executable)).with_context(context)?, name)
            .with_context(context)
    }

    fn read_bytes(&mut self, bytes: &[u8], name: &str) -> Result<()> {
        let file = object::File::parse(bytes)?;
        let endian =
            if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf = gimli::Dwarf::load(|id| -> Result<Slice<'_>> {
            let data = file.section_by_name(id.name()).map(|section| section.data()).transpose()?;
            Ok(EndianSlice::new(data.unwrap_or_default(), endian))
        })?;
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            // Cargo compiles dependencies by their absolute path, and the standard library
            // claims to stand in `/rustc`. Neither holds an instance of the user's functions.
            let starts =
                |text: Option<Slice<'_>>, with: &[u8]| text.is_some_and(|t| t.starts_with(with));
            if !starts(unit.name, b"/") && !starts(unit.comp_dir, b"/rustc/") {
                self.add(&Tree::read(unit.unit_ref(&dwarf))?, name);
            }
        }
        Ok(())
    }

    fn add(&mut self, tree: &Tree<'_>, name: &str) {
        for entry in tree.entries.iter().filter(|entry| entry.tag == dw::DW_TAG_subprogram) {
            let declaration = tree.at(entry.specification).unwrap_or(entry);
            let krate =
                tree.ancestors(declaration).last().and_then(|top| top.name).unwrap_or("std");
            if entry.is_declaration || matches!(krate, "core" | "alloc" | "std") {
                continue;
            }
            match tree.instance(entry, declaration) {
                Some(instance) if krate == name => self.instances.insert(instance),
                Some(instance) if instance.constructs().is_some() => {
                    self.constructors.insert(instance)
                }
                _ => continue,
            };
            let types = tree.children(entry, dw::DW_TAG_formal_parameter).chain([declaration]);
            types.filter_map(|typed| tree.at(typed.ty)).for_each(|ty| self.define(tree, ty, 0));
        }
    }

    /// Learns the type `entry` and those that it mentions.
    fn define(&mut self, tree: &Tree<'_>, entry: &Entry<'_>, depth: usize) {
        const MAX_DEPTH: usize = 24;
        let ty = tree.ty(Some(entry));
        if self.definitions.contains_key(&ty) || depth > MAX_DEPTH {
            return;
        }
        let variants = tree.variants(entry);
        let mut mentioned: Vec<_> =
            tree.children(entry, dw::DW_TAG_template_type_parameter).collect();
        mentioned.push(entry);
        let is_struct = matches!(&variants[..], [(None, _)]);
        if ty.path().is_empty() || !(ty.is_standard() && is_struct) {
            mentioned.extend(variants.iter().flat_map(|(_, members)| members));
            if !ty.path().is_empty() && !variants.is_empty() {
                let variants = variants.iter().map(|(name, members)| tree.variant(*name, members));
                self.definitions.insert(ty, Definition(variants.collect()));
            }
        }
        for next in mentioned.into_iter().filter_map(|entry| tree.at(entry.ty)) {
            self.define(tree, next, depth + 1);
        }
    }

    pub fn definition(&self, ty: &Ty) -> Option<Definition> {
        let variant = |name: &str, held: Option<&Ty>| Variant {
            name: Some(name.into()),
            fields: Vec::from_iter(held.map(|ty| Field {
                name: None,
                ty: ty.clone(),
                public: true,
            })),
        };
        // These two are needed at types that nothing has instantiated yet.
        match (ty.path(), ty.parts()) {
            (Ty::OPTION, [some]) => {
                Some(Definition(vec![variant("None", None), variant("Some", Some(some))]))
            }
            (Ty::RESULT, [ok, err]) => {
                Some(Definition(vec![variant("Ok", Some(ok)), variant("Err", Some(err))]))
            }
            _ => self.definitions.get(ty).cloned(),
        }
    }
}

/// Apple's linker leaves the debug information in a bundle beside the executable.
fn debug_file(executable: &Path) -> PathBuf {
    let bundle = executable.with_added_extension("dSYM").join("Contents/Resources/DWARF");
    let inside = executable.file_name().map(|name| bundle.join(name));
    inside.filter(|file| file.exists()).unwrap_or_else(|| executable.into())
}

struct Entry<'a> {
    tag: DwTag,
    name: Option<&'a str>,
    ty: Option<UnitOffset>,
    specification: Option<UnitOffset>,
    is_declaration: bool,
    is_public: bool,
    file: Option<u64>,
    /// The line of a function, or the length of an array.
    number: u64,
    parent: Option<usize>,
    children: Vec<usize>,
}

/// One compilation unit.
struct Tree<'a> {
    entries: Vec<Entry<'a>>,
    by_offset: HashMap<UnitOffset, usize>,
    files: HashMap<u64, PathBuf>,
}

impl<'a> Tree<'a> {
    fn read(unit: gimli::UnitRef<'_, Slice<'a>>) -> Result<Self> {
        let text = |value| unit.attr_string(value).ok()?.to_string().ok();
        let mut tree =
            Self { entries: Vec::new(), by_offset: HashMap::new(), files: HashMap::new() };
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
            tree.entries.push(Entry {
                tag: entry.tag(),
                name: entry.attr_value(dw::DW_AT_name).and_then(text),
                ty: reference(dw::DW_AT_type),
                specification: reference(dw::DW_AT_specification),
                is_declaration: entry.attr(dw::DW_AT_declaration).is_some(),
                is_public: number(dw::DW_AT_accessibility) == Some(dw::DW_ACCESS_public.0.into()),
                file: number(dw::DW_AT_decl_file),
                number: number(dw::DW_AT_decl_line).or(number(dw::DW_AT_count)).unwrap_or(0),
                parent,
                children: Vec::new(),
            });
        }
        if let Some(lines) = unit.line_program.as_ref().map(|program| program.header()) {
            for index in 0..=lines.file_names().len() as u64 {
                let Some(file) = lines.file(index) else { continue };
                // Directory 0 is where rustc ran.
                let directory = file.directory(lines).filter(|_| file.directory_index() != 0);
                let parts = directory.into_iter().chain([file.path_name()]).filter_map(text);
                tree.files.insert(index, parts.collect());
            }
        }
        Ok(tree)
    }

    fn at(&self, offset: Option<UnitOffset>) -> Option<&Entry<'a>> {
        Some(&self.entries[*self.by_offset.get(&offset?)?])
    }

    fn children(
        &self,
        of: &Entry<'a>,
        tag: DwTag,
    ) -> impl Iterator<Item = &Entry<'a>> + use<'_, 'a> {
        let children: Vec<_> = of.children.iter().map(|&child| &self.entries[child]).collect();
        children.into_iter().filter(move |child| child.tag == tag)
    }

    /// From the innermost outwards, without the unit itself.
    fn ancestors(&self, of: &Entry<'a>) -> impl Iterator<Item = &Entry<'a>> {
        let parent = |entry: &Entry<'a>| entry.parent.map(|parent| &self.entries[parent]);
        iter::successors(parent(of), move |entry| parent(entry))
            .filter(|entry| entry.parent.is_some())
    }

    fn ty(&self, entry: Option<&Entry<'a>>) -> Ty {
        let Some(entry) = entry else { return Ty::UNIT };
        if let Some(range) = self.children(entry, dw::DW_TAG_subrange_type).next() {
            return Ty::Array(Box::new(self.ty(self.at(entry.ty))), range.number as usize);
        }
        let mut path: Vec<_> = iter::once(entry).chain(self.ancestors(entry)).collect();
        path.reverse();
        Ty::parse(
            &path.iter().map(|entry| entry.name.unwrap_or("?")).collect::<Vec<_>>().join("::"),
        )
    }

    fn instance(&self, entry: &Entry<'a>, declaration: &Entry<'a>) -> Option<Instance> {
        let name = declaration.name?.split('<').next().filter(|name| !name.starts_with('{'))?;
        let parent = self.ancestors(declaration).next()?;
        let typed = |entry: &Entry<'a>| (entry.name.map(String::from), self.ty(self.at(entry.ty)));
        let generics =
            [entry, declaration].map(|of| self.children(of, dw::DW_TAG_template_type_parameter));
        let generics = generics.into_iter().flatten().map(typed);
        Some(Instance {
            file: self.files.get(&declaration.file?)?.clone(),
            line: declaration.number as usize,
            name: name.into(),
            owner: (parent.tag != dw::DW_TAG_namespace).then(|| self.ty(Some(parent))),
            in_trait_impl: parent.name.is_some_and(|name| name.starts_with("{impl#")),
            generics: generics.filter_map(|(name, ty)| Some((name?, ty))).collect(),
            parameters: self.children(entry, dw::DW_TAG_formal_parameter).map(typed).collect(),
            result: self.ty(self.at(declaration.ty)),
        })
    }

    /// The name and the members of each variant.
    fn variants(&self, ty: &Entry<'a>) -> Vec<(Option<&'a str>, Vec<&Entry<'a>>)> {
        let members = |of: &Entry<'a>| self.children(of, dw::DW_TAG_member).collect::<Vec<_>>();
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

    fn variant(&self, name: Option<&str>, members: &[&Entry<'a>]) -> Variant {
        let is_position =
            |name: &&str| name.strip_prefix("__").is_some_and(|n| n.parse::<u32>().is_ok());
        let field = |member: &&Entry<'a>| Field {
            name: member.name.filter(|name| !is_position(name)).map(String::from),
            ty: self.ty(self.at(member.ty)),
            public: member.is_public || name.is_some(),
        };
        Variant { name: name.map(String::from), fields: members.iter().map(field).collect() }
    }
}
