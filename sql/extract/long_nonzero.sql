-- One row per entry, without those zeros that no row would mean too.
select person, code{{ ", value" if valued }}
from {{ entries }}
where value <> 0 or code in (select code from {{ with_zeros }})
