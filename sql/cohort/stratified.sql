-- One row per analysed row, with its stratum's position in place of the label.
select {{ sql.is_small("strata") }} cohort.* {{ "except" if dialect == "spark" else "exclude" }} (stratum), strata.stratum
from {{ rows }} as cohort
join {{ strata }} as strata on cohort.stratum = strata.label
