"""Which rule answers which message."""

from onefold_common.contracts.analysis import AnalysisCompleted, AnalysisFailed, AnalysisProgressed
from onefold_common.contracts.registry import (
    AddTables,
    CheckIntegrity,
    DiscoverTables,
    DismissDiscovery,
    EditFields,
    EditRules,
    EditUserModel,
    SetRoles,
    UploadConfiguration,
    UserFieldsInUse,
)
from onefold_common.contracts.resolution import IntegrityChecked, IntegrityCheckFailed
from onefold_common.contracts.wizard import Activated, StartedOver
from onefold_common.messaging.service import Service
from onefold_schema_registry.domain import changes, discovery, integrity, uploads, versions
from onefold_schema_registry.domain.state import Registry

service = Service("schema-registry", Registry, stored_format=1, view=Registry.view)

service.on(Activated)(versions.register)
service.on(StartedOver)(versions.forget)
service.on(UserFieldsInUse)(versions.note_fields_in_use)

service.on(EditFields, EditRules, EditUserModel, SetRoles)(changes.edit)
service.on(UploadConfiguration)(uploads.upload)

service.on(DiscoverTables)(discovery.start)
service.on(AnalysisProgressed, AnalysisCompleted, AnalysisFailed, discovery.DiscoveryWentQuiet)(
    discovery.follow
)
service.on(AddTables)(discovery.add_tables)
service.on(DismissDiscovery)(discovery.dismiss)

service.on(CheckIntegrity)(integrity.start)
service.on(IntegrityChecked)(integrity.record)
service.on(IntegrityCheckFailed, integrity.IntegrityCheckWentQuiet)(integrity.give_up)
