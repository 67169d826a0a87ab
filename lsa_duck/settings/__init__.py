"""The settings of a study, by concern. Flags, keywords, study.toml and the manual all come from here."""
