"""Which rule answers which message."""

from onefold_common.contracts.analysis import AnalysisCompleted, AnalysisFailed, AnalysisProgressed
from onefold_common.contracts.resolution import PreviewCompleted, PreviewFailed
from onefold_common.contracts.wizard import (
    Activate,
    ConnectDataset,
    EditDraft,
    PreviewDraft,
    RetryAnalysis,
    StartOver,
)
from onefold_common.messaging.service import Service
from onefold_wizard_state.domain import drafting, life_cycle
from onefold_wizard_state.domain.state import Wizard

service = Service("wizard-state", Wizard, stored_format=1, view=Wizard.view)

service.on(ConnectDataset)(life_cycle.connect)
service.on(RetryAnalysis)(life_cycle.retry)
service.on(AnalysisProgressed, AnalysisCompleted, AnalysisFailed, life_cycle.AnalysisWentQuiet)(
    life_cycle.follow_analysis
)
service.on(EditDraft)(drafting.edit)
service.on(PreviewDraft)(drafting.request_preview)
service.on(PreviewCompleted, PreviewFailed, drafting.PreviewWentQuiet)(drafting.follow_preview)
service.on(Activate)(life_cycle.activate)
service.on(StartOver)(life_cycle.start_over)
