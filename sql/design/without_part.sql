{% from "macros/columns.sql" import part_of %}
-- The cohort's rows, less the patients of one part of a block's random split.
select * from {{ rows }} where {{ part_of(position, parts) }} <> {{ part }}
