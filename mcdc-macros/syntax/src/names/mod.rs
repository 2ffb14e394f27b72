//! What a crate declares, so that a pattern's identifiers can be understood without the compiler.

#[derive(Debug, Default)]
pub struct Names;

impl Names {
    /// Learns the file of `module`, a path from the crate root that leaves out the crate's name.
    pub fn learn(&mut self, module: &[String], file: &syn::File) {
        self.learn_items(module, &file.items);
    }

    pub fn learn_items(&mut self, _module: &[String], _items: &[syn::Item]) {}
}
