from onefold_common.contracts.checks import blockers
from onefold_common.contracts.configuration import Configuration, Table, TableField
from onefold_common.contracts.user_model import fold_user_model
from tests.analyzer.scoring import draft_of


def folded(**tables):
    configuration = Configuration(
        identifier_types=(),
        tables=[
            Table(
                name=name,
                type="user",
                fields=[TableField(name=n, data_type=t) for n, t in fields.items()],
            )
            for name, fields in tables.items()
        ],
    )
    return {field.name: (field.rule, field.sources) for field in fold_user_model(configuration)}


def test_fields_fold_by_name_where_they_can_share_a_type():
    model = folded(
        crm={"PostalCode": "string", "Age": "integer", "is_anonymous": "boolean"},
        shop={"postal_code": "integer", "age": "float"},
    )
    assert model == {
        "postal_code": ("priority", ("crm.PostalCode",)),
        "shop_postal_code": ("priority", ("shop.postal_code",)),
        "age": ("priority", ("crm.Age", "shop.age")),
        "crm_is_anonymous": ("priority", ("crm.is_anonymous",)),
    }


def test_one_opt_out_wins_however_it_is_stored():
    model = folded(
        crm={"marketing_consent": "boolean", "DoNotCall": "boolean", "consent_source": "string"},
        shop={"marketing_consent": "integer"},
    )
    assert model["marketing_consent"] == (
        "all",
        ("crm.marketing_consent", "shop.marketing_consent"),
    )
    assert (model["do_not_call"][0], model["consent_source"][0]) == ("any", "priority")


def test_the_draft_folds_like_fields_across_languages_and_leaves_out_clutter(tmp_path):
    drafted = draft_of(
        """
customers 100 user
  id:seq email:email last_name:last city:words(1) newsletter:pick(Y,N) marketing_tier:words(1)
  password:like(%%%%%%%%) referrer_email:email nothing:words|null100 created_at:time updated_at:time
iscritti 60 user
  id:seq posta_elettronica:one(customers.email) cognome:last città:words(1) newsletter:int(0,1)
  created_at:time
""",
        tmp_path,
    )
    assert not blockers(drafted)
    assert {field.name: (field.rule, field.sources[1:]) for field in drafted.user_model} == {
        "customer_id": ("priority", ()),
        "email": ("priority", ("iscritti.posta_elettronica",)),
        "last_name": ("latest", ("iscritti.cognome",)),
        "city": ("latest", ("iscritti.città",)),
        "newsletter": ("all", ("iscritti.newsletter",)),
        "marketing_tier": ("priority", ()),
        "created_at": ("min", ("iscritti.created_at",)),
        "updated_at": ("max", ()),
    }
