{% import "macros/text.sql" as words %}
-- One row per row of a table of codes' names. In FeatureExtraction's export, a code's analysis says what no row means.
{% if analyses %}
with analyses as (
    select
        {{ words.code(*stated.analysisId) }} as analysis,
        case
            when 'Y' in ({{ words.code(*stated.isBinary) }}, {{ words.code(*stated.missingMeansZero) }}) then 'zero'
            when {{ words.code(*stated.missingMeansZero) }} = 'N' then 'missing'
        end as meaning
    from {{ analyses }}
)
{% endif %}
select
    {{ code }} as written,
    {{ words.code(*label) }} as label,
    {{ "meaning" if analyses else "cast(null as string)" }} as meaning
from {{ rows }}
{{ "left join analyses on analyses.analysis = " ~ words.code(*analysis) if analyses }}
