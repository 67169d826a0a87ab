-- The audit of one run of lsa_duck, for DuckDB alone. It holds the run's stored numbers against the extract.
-- It holds levels and figures that the report hides, so it stays where the extract is.
--
-- First define `source`, with one row for each row of the extract, any hold-out included, and then run this file:
--
--     create view source as from read_parquet('extract.parquet');
--     create view source as from read_csv('extract.csv', sample_size = -1);
--
-- A missing value must be NULL or NA. A number may be of any numeric type, or boolean.
-- Text must be spelled as in the extract, so tell read_csv the type of a column of codes such as 007, T or yes:
-- types = {'code': 'varchar'}.
-- `source` needs these columns, whose names are written here as in JSON:
--
{% for name, kind in columns %}
--     {{ name }}: {{ kind }}
{% endfor %}
--
{% if long_table %}
-- The study has a long table too. Define `long_table`, with one row for each of its rows and these three columns:
--
--     patient: the id, as `source` has it
--     code: spelled as in the extract, so read codes such as 007 or 250.0 as text
--     value: a number, or NULL if it is missing; 1 if the table has no values
--
--     create view long_table as
--     select rowId as patient, covariateId as code, covariateValue as value from read_parquet('codes.parquet');
--
-- A code is known here by a number: see audit_code_names.
--
{% endif %}
-- From here on the outcome is called entry, stop and event, and the candidates are:
--
{% for name in candidates %}
--     v{{ loop.index0 }}: {{ name }}
{% endfor %}
--
-- Most statements derive rows of (item, j, quantity, value): an item is a sample or a model, and j is a column, a
-- horizon or a point of the grid. audit_claims holds the run's own numbers under the same keys.
-- The last statement gives check_name, fold, figure, bound and verdict. The controls, and figures that are not judged,
-- are in audit_tests joined to audit_figures.
