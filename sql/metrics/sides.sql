-- One row per cell and subset: its influence on the subset's observed risk, and whether it adds to those in or out.
select layer, subset, unit, weight, squares, observed, stands_for as inside, 0e0 as outside from {{ inside }}
union all
select layer, subset, unit, weight, squares, 0e0, 0e0, stands_for from {{ outside }}
