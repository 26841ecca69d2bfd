import pytest

import dicebridge
from tests.support.greatspn import needs_greatspn
from tests.support.jobs import utilization
from tests.support.reference import DICE_TASK_TIMES, EXPONENTIAL

each_reference = pytest.mark.parametrize("reference", EXPONENTIAL.values(), ids=EXPONENTIAL)


def assert_meets(corpus, reference, solver, tolerance):
    result = dicebridge.run(corpus / reference.model, reference.inputs, solver=solver, **reference.options)
    host = next(each.name for each in result.metrics[2:] if each.name != result.scenario)
    assert result.solver.name == solver
    assert result.response_time == pytest.approx(reference.response_time, rel=tolerance)
    assert utilization(result, host) == pytest.approx(reference.utilization, rel=tolerance)


@each_reference
def test_exact_solver(corpus, reference):
    assert_meets(corpus, reference, "exact", 1e-6)


@each_reference
def test_simulator(corpus, reference):
    assert_meets(corpus, reference, "simulate", 0.01)


def test_simulator_with_dice_task_times(corpus):
    assert_meets(corpus, DICE_TASK_TIMES, "simulate", 0.01)


@needs_greatspn
@each_reference
def test_greatspn(corpus, reference):
    assert_meets(corpus, reference, "greatspn", 0.02)
