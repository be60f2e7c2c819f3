#include "mockdriver/kernel/widen/pieces.h"

#include "mockdriver/kernel/widen/widen.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

/// The frame starts with the number of the entrance by which the next piece is entered.
class Cutter {
public:
  Cutter(Function& step, ArrayRef<BasicBlock*> cuts) : step_(step), builder_(step.getContext()), start_(step.front()) {
    for (BasicBlock* cut : cuts)
      moveToNewPiece(cut->getIterator());
    moveToNewPiece(step.end());
    entranceOf(&start_);
    for (Instruction* variable : to_vector(make_pointer_range(start_)))
      if (isa<AllocaInst>(variable))
        placeVariable(*cast<AllocaInst>(variable));
    for (const Piece& piece : pieces_)
      detach(*piece.function);
    callPieces();
  }

  uint64_t frameBytes = sizeof(uint32_t);

private:
  struct Piece {
    Function* function;
    SwitchInst* entrances; ///< ends its first block
  };

  /// Takes the blocks that are left before `end`.
  void moveToNewPiece(Function::iterator end) {
    Function* function = Function::Create(step_.getFunctionType(), GlobalValue::InternalLinkage, "", step_.getParent());
    function->setAttributes(step_.getAttributes());
    function->addFnAttr(Attribute::NoInline);
    builder_.SetInsertPoint(BasicBlock::Create(step_.getContext(), "", function));
    BasicBlock* never = BasicBlock::Create(step_.getContext(), "", function);
    Value* entrance = builder_.CreateLoad(builder_.getInt32Ty(), function->getArg(FrameArgument));
    numbers_[function] = static_cast<uint32_t>(pieces_.size());
    pieces_.push_back({function, builder_.CreateSwitch(entrance, never)});
    IRBuilder<>(never).CreateUnreachable();
    function->splice(function->end(), &step_, step_.begin(), end);
  }

  ConstantInt* entranceOf(BasicBlock* block) {
    SwitchInst* entrances = pieces_[numbers_[block->getParent()]].entrances;
    ConstantInt* number = entrances->findCaseDest(block);
    if (number == nullptr)
      entrances->addCase(number = builder_.getInt32(entrances->getNumCases()), block);
    return number;
  }

  void placeVariable(AllocaInst& variable) {
    // Neither the constant that it starts with nor a mark that it is dead ties it to a piece.
    const auto isInitial = [&](const User* user) {
      return cast<Instruction>(user)->getParent() == &start_ && isa<Constant>(user->getOperand(0));
    };
    const SmallVector<User*> users(variable.users());
    SmallPtrSet<Function*, 2> homes;
    for (User* user : users)
      if (!isInitial(user) && !isa<PoisonValue>(user->getOperand(0)))
        homes.insert(cast<Instruction>(user)->getFunction());
    if (homes.size() != 1)
      return moveToFrame(variable, users);

    Function* home = *homes.begin();
    variable.moveBefore(&home->front().front());
    for (User* user : users) {
      auto* access = cast<Instruction>(user);
      if (isInitial(access) && home != start_.getParent())
        access->moveBefore(home->front().getTerminator());
      else if (access->getFunction() != home)
        access->eraseFromParent();
    }
  }

  void moveToFrame(AllocaInst& variable, ArrayRef<User*> users) {
    const uint64_t offset =
        takeFrameSlot(frameBytes, step_.getDataLayout().getTypeStoreSize(variable.getAllocatedType()));
    for (User* user : users) {
      auto* access = cast<Instruction>(user);
      builder_.SetInsertPoint(access);
      Value* frame = access->getFunction()->getArg(FrameArgument);
      access->replaceUsesOfWith(&variable, builder_.CreateConstGEP1_64(builder_.getInt8Ty(), frame, offset));
      if (auto* load = dyn_cast<LoadInst>(access))
        load->setAlignment(Align(1));
      else
        cast<StoreInst>(access)->setAlignment(Align(1));
    }
    variable.eraseFromParent();
  }

  /// Makes the piece use its own arguments, and return where it jumped to another.
  void detach(Function& piece) {
    for (Instruction& instruction : instructions(piece)) {
      for (Use& operand : instruction.operands()) {
        if (const auto* argument = dyn_cast<Argument>(operand))
          operand.set(piece.getArg(argument->getArgNo()));
        else if (auto* target = dyn_cast<BasicBlock>(operand); target != nullptr && target->getParent() != &piece)
          operand.set(wayOut(piece, *target));
      }
    }
  }

  BasicBlock* wayOut(Function& piece, BasicBlock& target) {
    BasicBlock*& way = waysOut_[{&piece, &target}];
    if (way != nullptr)
      return way;
    way = BasicBlock::Create(step_.getContext(), "", &piece);
    builder_.SetInsertPoint(way);
    if (const auto* end = dyn_cast<ReturnInst>(&target.front())) {
      builder_.CreateRet(end->getReturnValue());
    } else {
      builder_.CreateStore(entranceOf(&target), piece.getArg(FrameArgument));
      builder_.CreateRet(builder_.getInt32(numbers_[target.getParent()] << pieceShift));
    }
    return way;
  }

  void callPieces() {
    const auto newBlock = [&] { return BasicBlock::Create(step_.getContext(), "", &step_); };
    BasicBlock* entry = newBlock();
    BasicBlock* head = newBlock();
    BasicBlock* returned = newBlock();
    BasicBlock* done = newBlock();
    builder_.SetInsertPoint(entry);
    builder_.CreateStore(entranceOf(&start_), step_.getArg(FrameArgument)); // a batch that resumes does not read it
    builder_.CreateBr(head);

    builder_.SetInsertPoint(returned);
    PHINode* next = builder_.CreatePHI(builder_.getInt32Ty(), static_cast<unsigned>(pieces_.size()));
    builder_.CreateCondBr(builder_.CreateIsNull(builder_.CreateAnd(next, lowBits(resumeShift))), head, done);
    IRBuilder<>(done).CreateRet(next);

    builder_.SetInsertPoint(head);
    PHINode* state = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    state->addIncoming(step_.getArg(StateArgument), entry);
    state->addIncoming(next, returned);
    SmallVector<Value*> arguments(make_pointer_range(step_.args()));
    arguments[StateArgument] = state;
    SwitchInst* choice = builder_.CreateSwitch(builder_.CreateLShr(state, pieceShift), newBlock());
    for (const Piece& piece : pieces_) {
      const uint32_t number = numbers_[piece.function];
      builder_.SetInsertPoint(number == 0 ? choice->getDefaultDest() : newBlock());
      choice->addCase(builder_.getInt32(number), builder_.GetInsertBlock());
      next->addIncoming(builder_.CreateCall(piece.function, arguments), builder_.GetInsertBlock());
      builder_.CreateBr(returned);
    }
  }

  Function& step_;
  IRBuilder<> builder_;
  BasicBlock& start_; ///< holds the variables
  std::vector<Piece> pieces_;
  DenseMap<const Function*, uint32_t> numbers_;
  DenseMap<std::pair<const Function*, const BasicBlock*>, BasicBlock*> waysOut_;
};

} // namespace

uint64_t cutIntoPieces(Function& step, ArrayRef<BasicBlock*> cuts) {
  return Cutter(step, cuts).frameBytes;
}

} // namespace zesim::kernel
