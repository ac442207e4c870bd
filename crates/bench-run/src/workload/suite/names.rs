//! The listed name that a JUnit `testcase` belongs to.

use std::collections::HashMap;

pub(super) struct Names<'a> {
    /// Sorted.
    listed: &'a [String],
    of_pytest: HashMap<String, &'a String>,
}

impl<'a> Names<'a> {
    pub fn new(listed: &'a [String]) -> Self {
        let of_pytest = listed
            .iter()
            .filter_map(|name| Some((as_pytest_writes(name)?, name)))
            .collect();
        Self { listed, of_pytest }
    }

    /// A case that is not listed keeps a name of its own.
    pub fn of(&self, class: &str, name: &str) -> String {
        let is_listed = |name: &str| {
            self.listed
                .binary_search_by(|listed| listed.as_str().cmp(name))
                .is_ok()
        };
        let joined = |between| [class, between, name].concat();
        if let Some(found) = [" ", "::", ".", "#"]
            .into_iter()
            .map(joined)
            .find(|name| is_listed(name))
        {
            return found;
        }
        match self.of_pytest.get(&joined(".")) {
            Some(&found) => found.clone(),
            None if class.is_empty() || is_listed(name) => name.into(),
            None => joined(" "),
        }
    }
}

/// `tests/test_a.py::Class::test[x/y]` has the class `tests.test_a.Class` and the name `test[x/y]`.
fn as_pytest_writes(id: &str) -> Option<String> {
    let (file, rest) = id.split_once("::")?;
    let (path, parameters) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
    Some(format!(
        "{}.{}{parameters}",
        file.trim_end_matches(".py").replace('/', "."),
        path.replace("::", ".")
    ))
}
