//! The other identifiers by which a baseline can recognise code, besides its id.

#[derive(Clone, Debug, Default)]
pub struct Aliases {
    /// The identifier that the saved run has. Baselines of format 1 used it as the id.
    pub key: String,
    /// Like an id, but it also hashes the surrounding code, so it survives when identical code is
    /// added or removed nearby.
    pub context: String,
    /// For an expansion, the id and the context of the code in the definition. Format 2 knew only those.
    pub definition: Option<[String; 2]>,
    /// A decision's text with its comments, if it has any. Format 1 compares that.
    pub commented_text: Option<String>,
}

impl Aliases {
    /// The aliases of a part of this code, such as a mutant. `own` derives the part's id from the
    /// id of the whole.
    pub(crate) fn of_part(&self, own: impl Fn(&str) -> String) -> Self {
        let definition = self.definition.as_ref().map(|both| both.each_ref().map(|it| own(it)));
        Self { key: own(&self.key), context: own(&self.context), definition, commented_text: None }
    }
}
