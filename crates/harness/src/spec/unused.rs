//! Refuses the parts of a profile that nothing would test.

use super::{Feature, Kind, Profile};

impl Profile {
    pub(super) fn refuse_unused(&self) -> Result<(), String> {
        let (is_custom, is_document) = (self.kind == Kind::Custom, self.kind == Kind::Document);
        let has_own_actions = !self.kind.data_type().actions().is_empty();
        // Each part: whether it is there, whether it is used, and what that takes.
        let parts = [
            (
                "the feature `app`",
                self.has(Feature::App),
                self.is_app(),
                "the spec `custom` or `document`",
            ),
            (
                "`schema`",
                self.schema.is_some(),
                is_document,
                "the spec `document`",
            ),
            (
                "`updates`",
                !self.updates.is_empty(),
                is_custom || self.is_app(),
                "the spec `custom` or the feature `app`",
            ),
            (
                "`actions`",
                !self.actions.is_empty(),
                has_own_actions,
                "a spec that has actions; a leaf of a `schema` lists its own",
            ),
            (
                "`invariants`",
                !self.invariants.is_empty(),
                self.is_app(),
                "the feature `app`",
            ),
            (
                "`initial`",
                !self.initial.is_empty(),
                is_document && self.is_app(),
                "the spec `document` and the feature `app`",
            ),
            (
                "`sync`",
                self.terms.is_some(),
                self.is_sync(),
                "the feature `sync`",
            ),
        ];
        match parts
            .iter()
            .find(|(_, is_there, is_used, _)| *is_there && !is_used)
        {
            Some((part, .., need)) => Err(format!("{part} is tested only with {need}")),
            None => Ok(()),
        }
    }
}
