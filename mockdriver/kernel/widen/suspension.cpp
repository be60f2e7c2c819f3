// Splits the step function at barriers, and loops over a work-group's batches between them.

#include "mockdriver/kernel/widen/pieces.h"
#include "mockdriver/kernel/widen/widen.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

/// Turns each suspension into a return, and enters the function through a switch on where it last returned.
void splitAtSuspensions(Function& step, uint32_t piece) {
  SmallVector<CallInst*> suspensions;
  for (Instruction& instruction : instructions(step))
    if (auto* call = dyn_cast<CallInst>(&instruction);
        call != nullptr && call->getCalledOperand()->getName() == suspendFunctionName)
      suspensions.push_back(call);
  if (suspensions.empty())
    return;

  BasicBlock* start = &step.getEntryBlock();
  IRBuilder<> builder(BasicBlock::Create(step.getContext(), "", &step, start));
  Value* place = builder.CreateLShr(builder.CreateAnd(step.getArg(StateArgument), lowBits(pieceShift)), resumeShift);
  SwitchInst* dispatch = builder.CreateSwitch(place, start);
  for (CallInst* call : suspensions) {
    const unsigned number = dispatch->getNumCases() + 1;
    BasicBlock* before = call->getParent();
    dispatch->addCase(builder.getInt32(number), before->splitBasicBlock(call));
    before->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(before);
    builder.CreateRet(builder.CreateOr(call->getArgOperand(0), piece << pieceShift | number << resumeShift));
    call->eraseFromParent();
  }
}

/// Passes every value that is used after a suspension through the batch's frame, after the `size` bytes that are
/// taken. Returns the frame's size.
uint64_t saveAcrossSuspensions(Function& step, uint64_t size) {
  const DominatorTree dominators(step);
  std::vector<std::pair<Instruction*, SmallVector<Use*>>> crossing;
  for (Instruction& instruction : instructions(step)) {
    SmallVector<Use*> uses;
    for (Use& use : instruction.uses())
      if (!dominators.dominates(&instruction, use))
        uses.push_back(&use);
    if (!uses.empty())
      crossing.emplace_back(&instruction, std::move(uses));
  }

  IRBuilder<> builder(step.getContext());
  for (const auto& [value, uses] : crossing) {
    const uint64_t offset = takeFrameSlot(size, step.getDataLayout().getTypeStoreSize(value->getType()));
    const auto slot = [&] {
      return builder.CreateConstGEP1_64(builder.getInt8Ty(), step.getArg(FrameArgument), offset);
    };
    builder.SetInsertPoint(*value->getInsertionPointAfterDef());
    builder.CreateAlignedStore(value, slot(), Align(1));
    SmallDenseMap<BasicBlock*, Value*> onEdges; // a phi must get one value from each block
    for (Use* use : uses) {
      auto* phi = dyn_cast<PHINode>(use->getUser());
      builder.SetInsertPoint(phi != nullptr ? phi->getIncomingBlock(*use)->getTerminator()
                                            : cast<Instruction>(use->getUser()));
      Value* reloaded = builder.CreateAlignedLoad(value->getType(), slot(), Align(1));
      use->set(phi != nullptr ? onEdges.try_emplace(builder.GetInsertBlock(), reloaded).first->second : reloaded);
    }
  }
  return alignUp(size, frameAlignment);
}

void addLoopOverBatches(Function& step, const Code& code) {
  IRBuilder<> builder(step.getContext());
  Type* int32 = builder.getInt32Ty();
  Type* pointer = builder.getPtrTy();
  Function* pass = Function::Create(FunctionType::get(int32, {pointer, int32}, false), GlobalValue::ExternalLinkage,
                                    passFunctionName, step.getParent());
  pass->setAttributes(step.getAttributes());
  const auto newBlock = [&] { return BasicBlock::Create(step.getContext(), "", pass); };
  const auto at = [&](Value* base, uint64_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), base, offset);
  };
  const auto member = [&](size_t offset) { return builder.CreateLoad(pointer, at(pass->getArg(0), offset)); };
  BasicBlock* entry = newBlock();
  BasicBlock* head = newBlock();
  BasicBlock* run = newBlock();
  BasicBlock* next = newBlock();
  BasicBlock* done = newBlock();

  builder.SetInsertPoint(entry);
  Value* operands = member(offsetof(GroupState, operands));
  Value* arguments = member(offsetof(GroupState, arguments));
  Value* windows = member(offsetof(GroupState, windows));
  Value* batches = member(offsetof(GroupState, batches));
  Value* frames = member(offsetof(GroupState, frames));
  builder.CreateBr(head);

  builder.SetInsertPoint(head);
  PHINode* batch = builder.CreatePHI(pointer, 2);
  PHINode* frame = builder.CreatePHI(pointer, 2);
  PHINode* flags = builder.CreatePHI(int32, 2);
  PHINode* common = builder.CreatePHI(int32, 2);
  Value* stateField = at(batch, offsetof(Batch, state));
  Value* state = code.suspends ? static_cast<Value*>(builder.CreateLoad(int32, stateField)) : builder.getInt32(0);
  builder.CreateCondBr(builder.CreateIsNull(builder.CreateAnd(state, pass->getArg(1))), run, next);

  builder.SetInsertPoint(run);
  Value* newState = builder.CreateCall(&step, {pass->getArg(0), batch, arguments, windows, operands, frame, state});
  if (code.suspends)
    builder.CreateStore(newState, stateField);
  builder.CreateBr(next);

  builder.SetInsertPoint(next);
  PHINode* latest = builder.CreatePHI(int32, 2);
  latest->addIncoming(state, head);
  latest->addIncoming(newState, run);
  Value* allFlags = builder.CreateOr(flags, latest);
  Value* allCommon = builder.CreateAnd(common, latest);
  Value* nextBatch = at(batch, sizeof(Batch));
  batch->addIncoming(batches, entry);
  batch->addIncoming(nextBatch, next);
  frame->addIncoming(frames, entry);
  frame->addIncoming(at(frame, code.suspends ? code.frameBytes : 0), next);
  flags->addIncoming(builder.getInt32(0), entry);
  flags->addIncoming(allFlags, next);
  common->addIncoming(builder.getInt32(UINT32_MAX), entry);
  common->addIncoming(allCommon, next);
  builder.CreateCondBr(builder.CreateICmpEQ(nextBatch, member(offsetof(GroupState, batchesEnd))), done, head);

  builder.SetInsertPoint(done);
  Value* isEven = builder.CreateICmpEQ(allFlags, allCommon);
  builder.CreateRet(builder.CreateSelect(isEven, allFlags, builder.CreateOr(allFlags, unevenBatches)));
}

void defineRareServe(Function& serve, const std::string& hostFeatures) {
  IRBuilder<> builder(BasicBlock::Create(serve.getContext(), "", &serve));
  // LLVM would also clear the upper halves of the vectors after it has restored them.
  serve.addFnAttr("target-features", hostFeatures + ",-vzeroupper");
  if (__builtin_cpu_supports("avx"))
    builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::x86_avx_vzeroupper, {});
  Value* field = builder.CreateConstGEP1_64(builder.getInt8Ty(), serve.getArg(0), offsetof(GroupState, serve));
  const SmallVector<Value*> arguments(make_pointer_range(serve.args()));
  builder.CreateCall(serve.getFunctionType(), builder.CreateLoad(builder.getPtrTy(), field), arguments);
  builder.CreateRetVoid();
  serve.setLinkage(GlobalValue::InternalLinkage);
  serve.addFnAttr(Attribute::NoInline);
}

} // namespace

void addPassFunction(LLVMModuleRef module, const std::string& hostFeatures, Code& code) {
  Function& step = *unwrap(module)->getFunction(stepFunctionName);
  const uint64_t shared = code.frameBytes;
  uint32_t pieces = 0;
  for (Function& function : *step.getParent()) {
    if (function.empty())
      continue;
    splitAtSuspensions(function, &function == &step ? 0 : pieces++);
    code.frameBytes = std::max(code.frameBytes, saveAcrossSuspensions(function, shared));
  }
  addLoopOverBatches(step, code);
  if (Function* serve = step.getParent()->getFunction(rareServeFunctionName))
    defineRareServe(*serve, hostFeatures);
  step.setLinkage(GlobalValue::InternalLinkage);
  step.addFnAttr(Attribute::AlwaysInline);
}

} // namespace zesim::kernel
