-- The cohort, less the patients of one part of a block's random split. A fit to these rows gives that part its offset.
select * from {{ cohort }} where {{ audit.split(position, parts) }} <> {{ part }}
