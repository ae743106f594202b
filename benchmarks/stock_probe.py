"""The baseline for structural probes: one sentence at a time through all layers, and tensors of pairwise differences.

python stock_probe.py MODEL TRAIN.conllu DEV.conllu OUT.hdf5 LAYER...

The vectors are stored once for all layers. Unlike the original it gets tree distances from SciPy, and reads them once.
"""

import sys
from pathlib import Path

import h5py
import numpy as np
import torch
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.stats import spearmanr
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

Example = tuple[torch.Tensor, torch.Tensor]


def read(path: str) -> list[tuple[list[str], torch.Tensor]]:
    sentences = []
    for block in Path(path).read_text().strip().split("\n\n"):
        rows = [row for line in block.split("\n") if (row := line.split("\t"))[0].isdecimal()]
        graph = np.zeros((len(rows) + 1,) * 2)
        graph[range(1, len(graph)), [int(row[6]) for row in rows]] = 1
        sentences.append(([row[1] for row in rows], torch.tensor(shortest_path(graph, directed=False)[1:, 1:]).float()))
    return sentences


def distances(probe: torch.Tensor, batch: list[Example]) -> torch.Tensor:
    projected = pad_sequence([states for states, _ in batch], batch_first=True) @ probe
    return (projected[:, :, None] - projected[:, None]).pow(2).sum(-1)


def loss(probe: torch.Tensor, batch: list[Example]) -> torch.Tensor:
    predicted = distances(probe, batch)
    gold = torch.full_like(predicted, -1)
    for row, (_, own) in enumerate(batch):
        gold[row, : len(own), : len(own)] = own
    return (((predicted - gold).abs() * (gold >= 0)).sum((1, 2)) / (gold >= 0).sum((1, 2))).mean()


def fit(train: list[Example], dev: list[Example]) -> torch.Tensor:
    probe = torch.empty(train[0][0].shape[1], 128).uniform_(-0.05, 0.05).requires_grad_()
    optimizer = torch.optim.Adam([probe])
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0)
    best, best_loss, best_epoch = probe, np.inf, 0
    for epoch in range(30):
        for indices in torch.randperm(len(train)).split(20):
            optimizer.zero_grad()
            loss(probe, [train[index] for index in indices]).backward()
            optimizer.step()
        with torch.no_grad():
            mean = float(np.mean([float(loss(probe, dev[start : start + 20])) for start in range(0, len(dev), 20)]))
        schedule.step(mean)
        if mean < best_loss - 1e-4:
            best, best_loss, best_epoch = probe.detach().clone(), mean, epoch
        elif epoch - best_epoch >= 5:
            break
    return best


def main() -> None:
    name, train_file, dev_file, store, *layers = sys.argv[1:]
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    sets, owners = {"train": read(train_file), "dev": read(dev_file)}, {}
    with h5py.File(store, "w") as file, torch.no_grad():
        for split, sentences in sets.items():
            for number, (words, _) in enumerate(sentences):
                encoding = tokenizer(words, is_split_into_words=True, return_tensors="pt")
                file[f"{split}-{number}"] = torch.cat(model(**encoding, output_hidden_states=True).hidden_states[1:])
                owners[split, number] = torch.tensor(encoding.word_ids()[1:-1])
    print("encoded")
    for layer in map(int, layers):
        examples: dict[str, list[Example]] = {split: [] for split in sets}
        with h5py.File(store) as file:
            for (split, number), own in owners.items():
                states, gold = torch.from_numpy(file[f"{split}-{number}"][layer - 1])[1:-1], sets[split][number][1]
                examples[split].append((torch.stack([states[own == word].mean(0) for word in range(len(gold))]), gold))
        probe = fit(examples["train"], examples["dev"])
        for example in examples["dev"]:
            predicted, truth = distances(probe, [example])[0].numpy(), example[1].numpy()
            for matrix in (predicted, truth):
                minimum_spanning_tree(matrix)
            for pair in zip(predicted, truth, strict=True):
                spearmanr(*pair)
        print(f"probed layer {layer}")


if __name__ == "__main__":
    main()
