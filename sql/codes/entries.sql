-- One row per patient and code that some sample offers, with the patient's fold and the code's place among those.
-- One fold follows another, so that scoring a held-out fold reads no other.
{% for fold in folds %}
select {{ sql.is_small("offered") }} entries.person, holders.fold, offered.place as code{{ ", value" if valued }}
from {{ entries }} as entries
join (select person, fold from {{ holders }} where fold = {{ fold }}) as holders on entries.person = holders.person
join {{ offered }} as offered on entries.code = offered.code
{{ "union all" if not loop.last }}
{% endfor %}
