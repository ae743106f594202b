# The paper's control: RoBERTa's 80/10/10 rule, which leaves a tenth of the predicted tokens unmasked.
extends: babyberta
leave_unmasked_prob: 0.1
