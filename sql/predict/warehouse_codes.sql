-- One row per code as a warehouse's long table writes it, so that each is cleaned only once.
select distinct code from {{ long }}
